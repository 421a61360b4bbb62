# Each program links every object of one library and nothing above it, so a call in the wrong direction fails to link.
foreach(part IN ITEMS core formats)
  add_executable(${part}_alone ${part}_alone.cpp)
  warpline_configure(${part}_alone)
  target_compile_definitions(${part}_alone PRIVATE WARPLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${part}_alone PRIVATE
    -Wl,--whole-archive $<TARGET_FILE:warpline_${part}> -Wl,--no-whole-archive warpline::${part} GTest::gtest_main)
  add_test(NAME ${part}_alone COMMAND ${part}_alone --gtest_brief=1)
  set_tests_properties(${part}_alone PROPERTIES LABELS layers)
endforeach()

# The C library is always linked, so the core's calls into it are checked by name.
add_test(NAME core_calls COMMAND ${CMAKE_NM} --undefined-only $<TARGET_FILE:warpline_core>)
set_tests_properties(core_calls PROPERTIES LABELS layers FAIL_REGULAR_EXPRESSION
  " U (fork|exec[lv]p?e?|posix_spawnp?|popen|system|socket|dlopen|signal|sigaction|open(64)?|unlink|rename|mkdtemp)\n")
