# accd inside another project, through FetchContent or add_subdirectory. It gets a build of its own,
# so that its targets' names and its options stay out of that project, and that project's flags and
# launchers, which may be accd-cc itself, stay out of accd.
include(ExternalProject)
option(ACCD_INSTALL "Install accd along with the project that includes it" ON)
set(ACCD_CMAKE_ARGS "" CACHE STRING "Further arguments for configuring accd")

set(accd_PREFIX "${PROJECT_BINARY_DIR}/build")
set(accd_INCLUDE_DIR "${PROJECT_SOURCE_DIR}/client")
set(forwarded)
foreach(name CMAKE_C_COMPILER CMAKE_MAKE_PROGRAM CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE)
  if(${name})
    string(REPLACE ";" "|" value "${${name}}")
    list(APPEND forwarded "-D${name}=${value}")
  endif()
endforeach()
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")

ExternalProject_Add(accd-build
  SOURCE_DIR "${PROJECT_SOURCE_DIR}"
  BINARY_DIR "${accd_PREFIX}"
  CMAKE_GENERATOR "${generator}"
  LIST_SEPARATOR |
  CMAKE_ARGS -DACCD_TESTS=OFF ${forwarded} ${ACCD_CMAKE_ARGS}
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS "${accd_PREFIX}/lib/libaccd.so.1" "${accd_PREFIX}/lib/libaccd-preload.so"
                   "${accd_PREFIX}/bin/accdctl" "${accd_PREFIX}/bin/accd-cc"
  INSTALL_COMMAND "")

set(accd_TARGET_SCOPE GLOBAL)
include("${CMAKE_CURRENT_LIST_DIR}/accd-targets.cmake")
foreach(target accd preload accdctl accd-cc)
  add_dependencies(accd::${target} accd-build)
endforeach()

if(ACCD_INSTALL)
  install(SCRIPT "${accd_PREFIX}/cmake_install.cmake")
endif()
