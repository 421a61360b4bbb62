find_package(Boost REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

add_library(warpline_sim STATIC)
add_library(warpline::sim ALIAS warpline_sim)
warpline_configure(warpline_sim)
warpline_add_folder(warpline_sim ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(warpline_sim PROPERTIES EXPORT_NAME sim POSITION_INDEPENDENT_CODE ON)
target_compile_options(warpline_sim PRIVATE -fno-semantic-interposition)
target_include_directories(warpline_sim PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/warpline>)
target_compile_definitions(warpline_sim PRIVATE WARPLINE_VERSION="${PROJECT_VERSION}")
target_link_libraries(warpline_sim
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE $<BUILD_INTERFACE:Boost::headers> LibLZMA::LibLZMA ZLIB::ZLIB ${ZSTD_LIBRARY} ${CMAKE_DL_LIBS})
warpline_embed(warpline_sim preset_files ${PROJECT_SOURCE_DIR}/configs/*.json)
warpline_embed(warpline_sim lesson_files
  ${PROJECT_SOURCE_DIR}/traces/lessons/*.pattern ${PROJECT_SOURCE_DIR}/traces/lessons/*.csv)
