cmake_minimum_required(VERSION 3.22)
project(bypass_predictor LANGUAGES CXX)

find_package(warpline 1.0 REQUIRED)

add_executable(bypass_predictor main.cpp)
target_link_libraries(bypass_predictor PRIVATE warpline::sim)
