cmake_minimum_required(VERSION 3.12)
project(metropolis CXX)

find_package(felsen 1.0 REQUIRED)

add_executable(metropolis metropolis.cc)
target_link_libraries(metropolis felsen::felsen)

add_executable(metropolis_static metropolis.cc)
target_link_libraries(metropolis_static felsen::static)
