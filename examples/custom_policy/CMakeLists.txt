cmake_minimum_required(VERSION 3.22)
project(custom_policy LANGUAGES CXX)

set(WARPLINE_GIT_URL "" CACHE STRING "Fetch and build warpline from here, and use no installed one")
set(WARPLINE_GIT_TAG main CACHE STRING "Its branch, tag or commit")

if(WARPLINE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(warpline GIT_REPOSITORY ${WARPLINE_GIT_URL} GIT_TAG ${WARPLINE_GIT_TAG})
  FetchContent_MakeAvailable(warpline)
else()
  find_package(warpline 1.0 REQUIRED)
endif()

add_executable(custom_policy main.cpp)
target_link_libraries(custom_policy PRIVATE warpline::sim)
