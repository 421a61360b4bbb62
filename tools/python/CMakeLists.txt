# The Python package. The program, its libraries and the workloads lie inside it: as links in a build folder, and as
# files in the wheel that pip makes of the component `python`.
if(NOT WARPLINE_PYTHON)
  return()
endif()

find_package(pybind11 REQUIRED CONFIG)
pybind11_add_module(warpline_python MODULE NO_EXTRAS)
warpline_configure(warpline_python)
warpline_add_folder(warpline_python ${CMAKE_CURRENT_SOURCE_DIR})
set(package ${PROJECT_BINARY_DIR}/python/warpline)
set_target_properties(warpline_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(warpline_python PRIVATE warpline_commands)
# Other packages in the process have their own fmt and JSON.
target_link_options(warpline_python PRIVATE LINKER:--exclude-libs,ALL)
add_dependencies(warpline_python warpline)

set(programs warpline warpline_runtime)
if(TARGET warpline_capture)
  list(APPEND programs warpline_capture)
endif()

file(MAKE_DIRECTORY ${package}/bin)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/warpline warpline/*.py*)
foreach(name IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/warpline/${name} ${package}/${name} SYMBOLIC)
endforeach()
file(TOUCH ${package}/py.typed)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/traces ${package}/traces SYMBOLIC)
foreach(program IN LISTS programs)
  add_custom_command(TARGET warpline_python POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:${program}> ${package}/bin/$<TARGET_FILE_NAME:${program}>
    VERBATIM)
endforeach()

if(SKBUILD)
  install(TARGETS warpline_python DESTINATION warpline COMPONENT python)
  install(TARGETS ${programs} DESTINATION warpline/bin COMPONENT python)
  install(FILES ${package}/py.typed DESTINATION warpline COMPONENT python)
  install(FILES ${PROJECT_SOURCE_DIR}/traces/harness.cuh DESTINATION warpline/traces COMPONENT python)
  foreach(folder IN ITEMS captured lessons workloads)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/traces/${folder} DESTINATION warpline/traces COMPONENT python)
  endforeach()
endif()
