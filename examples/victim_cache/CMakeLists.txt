cmake_minimum_required(VERSION 3.22)
project(victim_cache LANGUAGES CXX)

find_package(warpline 1.0 REQUIRED)

add_executable(victim_cache main.cpp)
target_link_libraries(victim_cache PRIVATE warpline::sim)
