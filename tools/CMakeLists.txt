find_package(Boost REQUIRED COMPONENTS program_options CONFIG)
find_package(spdlog REQUIRED)

add_executable(warpline)
warpline_configure(warpline)
warpline_add_folder(warpline ${CMAKE_CURRENT_SOURCE_DIR}/warpline)
set_target_properties(warpline PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(warpline PRIVATE warpline::sim Boost::program_options spdlog::spdlog)
