# cmake -S . -B build && cmake --build build     with accd-cc on the path
cmake_minimum_required(VERSION 3.21)
project(nbody LANGUAGES C Fortran)

find_program(ACCD_CC accd-cc REQUIRED)
set(CMAKE_C_COMPILER_LAUNCHER "${ACCD_CC}")
set(CMAKE_C_LINKER_LAUNCHER "${ACCD_CC}")
set(CMAKE_Fortran_COMPILER_LAUNCHER "${ACCD_CC}")

add_compile_options(-O2 -fopenacc -foffload=nvptx-none)
add_link_options(-fopenacc -foffload=nvptx-none)
# accd-cc knows device source by its name, whatever language CMake takes it for.
set_source_files_properties(pull.cu PROPERTIES LANGUAGE C)
add_library(pull STATIC pull.cu)

add_executable(nbody nbody.c)
target_link_libraries(nbody PRIVATE pull m)

add_executable(nbody-fortran nbody.F90)
target_link_libraries(nbody-fortran PRIVATE pull)
# Before 4.1, CMake has no linker launcher for Fortran.
set_property(TARGET nbody-fortran PROPERTY RULE_LAUNCH_LINK "\"${ACCD_CC}\"")
