# What `cmake --install` and `cpack` lay out. The capture library installs itself, where it is built.
include(CMakePackageConfigHelpers)

install(TARGETS warpline)
install(FILES ${PROJECT_BINARY_DIR}/warpline.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 OPTIONAL)
install(FILES ${PROJECT_BINARY_DIR}/warpline.bash
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME warpline OPTIONAL)
install(DIRECTORY configs traces/captured traces/exercises traces/lessons traces/workloads
  DESTINATION ${CMAKE_INSTALL_DATADIR}/warpline)
install(FILES traces/harness.cuh DESTINATION ${CMAKE_INSTALL_DATADIR}/warpline)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

# These headers must keep working in every later release; docs/library.md describes them.
foreach(header IN ITEMS
    base/error base/json base/units base/version config/config input/open_input
    model/counters model/observer model/result model/simulator pattern/pattern
    policy/admission policy/cache_access policy/prefetcher policy/replacement
    report/csv_report report/json_report report/profiler_metrics report/summary report/text_report
    stream/instruction_mix stream/kernel stream/memory_kernel stream/record stream/site stream/source stream/tensor)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES sim/${header}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/warpline/sim/${folder})
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpline)
install(TARGETS warpline_core warpline_formats warpline_host warpline_sim EXPORT warpline-targets)
install(EXPORT warpline-targets NAMESPACE warpline:: DESTINATION ${package_folder})
write_basic_package_version_file(warpline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/warpline-config.cmake ${PROJECT_BINARY_DIR}/warpline-config-version.cmake
  DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the warpline authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, liblzma-dev, libzstd-dev, nlohmann-json3-dev, zlib1g-dev")
if(TARGET warpline_capture)
  # dpkg-shlibdeps must find a driver library, and the toolkit's stub keeps the package from depending on one.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/driver-stub)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/driver-stub)
  file(CREATE_LINK ${CUDA_cuda_driver_LIBRARY} ${PROJECT_BINARY_DIR}/driver-stub/libcuda.so.1 SYMBOLIC)
endif()
include(CPack)
