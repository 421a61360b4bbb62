# The stand-in for the CUDA runtime, which programs load when their kernels are to run on the CPU. It needs no CUDA
# header, so it is there for whoever installs the toolkit later. Other people's programs have no sanitizer runtime.
if(WARPLINE_SANITIZE OR CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  return()
endif()

add_library(warpline_runtime MODULE)
warpline_configure(warpline_runtime)
warpline_add_folder(warpline_runtime ${CMAKE_CURRENT_SOURCE_DIR})
warpline_add_folder(warpline_runtime ${PROJECT_SOURCE_DIR}/tools/nvtx)
set_target_properties(warpline_runtime PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(warpline_runtime PRIVATE warpline::sim ${CMAKE_DL_LIBS})
# Under the driver's name, it also hears of every call that it does not serve itself; see refusals.cpp.
target_link_options(warpline_runtime PRIVATE
  LINKER:-soname,libcuda.so.1 LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
add_dependencies(warpline warpline_runtime)
install(TARGETS warpline_runtime LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/warpline)
