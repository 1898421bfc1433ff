# cmake -S . -B build && cmake --build build     with accd installed, and its bin/ on the path
cmake_minimum_required(VERSION 3.20)
project(nbody LANGUAGES C Fortran)

find_package(accd REQUIRED)
add_compile_options(-O2)

add_library(pull STATIC)
accd_target_openacc(pull DEVICE_SOURCES pull.cu)

add_executable(nbody nbody.c)
accd_target_openacc(nbody)
target_link_libraries(nbody PRIVATE pull m)

add_executable(nbody-fortran nbody.F90)
accd_target_openacc(nbody-fortran)
target_link_libraries(nbody-fortran PRIVATE pull)
