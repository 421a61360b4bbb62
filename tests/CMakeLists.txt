find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Optimising the tests themselves takes longer than running them.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_library(test_support STATIC)
warpline_configure(test_support)
warpline_add_folder(test_support ${CMAKE_CURRENT_SOURCE_DIR}/support)
target_compile_definitions(test_support PUBLIC
  WARPLINE_PROGRAM="$<TARGET_FILE:warpline>" WARPLINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC warpline::sim GTest::gmock GTest::gtest rapidcheck)
if(WARPLINE_UNITY)
  target_precompile_headers(test_support PRIVATE
    <filesystem> <fmt/format.h> <gmock/gmock.h> <nlohmann/json.hpp> <rapidcheck/gtest.h>)
endif()

# Each folder that holds a *_test.cpp is one test program, named and labelled after the folder.
# tools/test leaves out the labels `slow` and `gpu` unless asked.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
foreach(folder IN LISTS test_folders)
  add_executable(${folder}_test)
  warpline_configure(${folder}_test)
  warpline_add_folder(${folder}_test ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
  target_link_libraries(${folder}_test PRIVATE test_support GTest::gtest_main)
  if(WARPLINE_UNITY)
    target_precompile_headers(${folder}_test REUSE_FROM test_support)
  endif()
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES LABELS ${folder} TIMEOUT 900 ENVIRONMENT "RC_PARAMS=seed=1")
endforeach()
set_tests_properties(gpu PROPERTIES SKIP_REGULAR_EXPRESSION "Needs a GPU")
set_tests_properties(programs PROPERTIES SKIP_REGULAR_EXPRESSION "Needs nvcc")
set_tests_properties(browser PROPERTIES SKIP_REGULAR_EXPRESSION "Needs Chromium")

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/check ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES LABELS slow TIMEOUT 900)

foreach(name validate measure refit)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/validate/${name}_test.py $<TARGET_FILE:warpline>)
  set_tests_properties(${name} PROPERTIES LABELS slow TIMEOUT 900)
endforeach()

add_test(NAME conformance COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/conformance_test.py $<TARGET_FILE:warpline>)
set_tests_properties(conformance PROPERTIES LABELS slow TIMEOUT 1200 SKIP_RETURN_CODE 77)

add_test(NAME advice COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/advice/suite_test.py $<TARGET_FILE:warpline>)
set_tests_properties(advice PROPERTIES LABELS slow TIMEOUT 1200 SKIP_RETURN_CODE 77)

if(TARGET warpline_python)
  file(GLOB python_tests CONFIGURE_DEPENDS python/*_test.py)
  foreach(file IN LISTS python_tests)
    cmake_path(GET file STEM name)
    string(REGEX REPLACE "(.*)_test" "python_\\1" name ${name})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} ${file})
    set_tests_properties(${name} PROPERTIES
      LABELS python TIMEOUT 900 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  endforeach()
  set_tests_properties(python_study PROPERTIES LABELS slow SKIP_RETURN_CODE 77)
  add_test(NAME python_capture COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/gpu/python_capture.py)
  set_tests_properties(python_capture PROPERTIES LABELS gpu TIMEOUT 900 ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python
    SKIP_REGULAR_EXPRESSION "No module named '(cupy|torch|triton)'")
endif()

# A glob, so that the test appears as soon as `tools/validate --write` has recorded the means.
file(GLOB recorded_means CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/traces/validation/mean-errors.json)
if(recorded_means)
  add_test(NAME accuracy COMMAND ${PROJECT_SOURCE_DIR}/tools/validate $<TARGET_FILE:warpline>)
  set_tests_properties(accuracy PROPERTIES LABELS slow TIMEOUT 1500)
endif()

set_tests_properties(slurm PROPERTIES SKIP_REGULAR_EXPRESSION "Needs Slurm")

add_subdirectory(fuzz)
add_subdirectory(layers)
