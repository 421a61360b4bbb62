find_package(Boost REQUIRED COMPONENTS program_options CONFIG)
find_package(spdlog REQUIRED)

# The program and the Python package run the same commands.
add_library(warpline_commands STATIC)
warpline_configure(warpline_commands)
warpline_add_folder(warpline_commands ${CMAKE_CURRENT_SOURCE_DIR}/warpline)
set_target_properties(warpline_commands PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(warpline_commands PUBLIC warpline::sim Boost::program_options)
warpline_embed(warpline_commands python_files ${CMAKE_CURRENT_SOURCE_DIR}/capture/python/*.py)

add_executable(warpline main.cpp)
warpline_configure(warpline)
set_target_properties(warpline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(warpline PRIVATE warpline_commands spdlog::spdlog)
# The program writes its own manual page, so a build for another processor has one only with an emulator.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET warpline POST_BUILD
    COMMAND warpline --man > ${PROJECT_BINARY_DIR}/warpline.1
    COMMAND warpline --completion > ${PROJECT_BINARY_DIR}/warpline.bash
    VERBATIM)
endif()

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR} OUTPUT_VARIABLE lib_from_bin)
target_compile_definitions(warpline_commands PRIVATE WARPLINE_LIB_FROM_BIN="${lib_from_bin}")
add_subdirectory(capture)
add_subdirectory(runtime)
add_subdirectory(python)

add_executable(warpline-bench)
warpline_configure(warpline-bench)
warpline_add_folder(warpline-bench ${CMAKE_CURRENT_SOURCE_DIR}/bench)
set_target_properties(warpline-bench PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} EXCLUDE_FROM_ALL $<NOT:$<BOOL:${WARPLINE_TESTS}>>)
target_link_libraries(warpline-bench PRIVATE warpline::sim)
