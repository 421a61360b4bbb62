# The engine as WebAssembly. Other builds only compile these files, so that the same checks cover them.
set(own_sources exports.cpp unpacking.cpp)
if(NOT EMSCRIPTEN)
  find_package(Boost REQUIRED CONFIG)
  add_library(playground_engine OBJECT ${own_sources})
  warpline_configure(playground_engine)
  target_link_libraries(playground_engine PRIVATE warpline::core Boost::headers)
  return()
endif()

set(trace ${PROJECT_SOURCE_DIR}/sim/trace)
add_executable(engine ${own_sources}
  ${trace}/description.cpp ${trace}/io/file.cpp ${trace}/summary.cpp ${trace}/wlt/format.cpp ${trace}/wlt/reader.cpp)
warpline_configure(engine)
warpline_add_folder(engine ${trace}/store)
target_link_libraries(engine PRIVATE warpline::core)
set_target_properties(engine PROPERTIES SUFFIX .mjs LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/imports.js)
# The code is compiled with -O3. Linking with more than -O1 would also run Binaryen, and conda-forge's is too old for that.
target_link_options(engine PRIVATE
  -O1 -Wno-version-check
  --no-entry -lworkerfs.js "SHELL:--js-library ${CMAKE_CURRENT_SOURCE_DIR}/imports.js"
  -sMODULARIZE -sEXPORT_ES6 -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0 -sFORCE_FILESYSTEM
  -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sINITIAL_HEAP=8MB
  -sEXPORTED_FUNCTIONS=_ask,_malloc,_free -sEXPORTED_RUNTIME_METHODS=FS,WORKERFS,stringToNewUTF8)
