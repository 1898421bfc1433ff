# A user's project, which finds an installed accd, or fetches the one at ACCD_URL.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)

# accd must neither get these flags nor mind these names.
add_compile_options(-Werror=long-long -Werror=declaration-after-statement)
foreach(name base client daemon accd)
  add_custom_target(${name})
endforeach()

if(ACCD_URL)
  include(FetchContent)
  FetchContent_Declare(accd GIT_REPOSITORY "${ACCD_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(accd)
else()
  find_package(accd 0.1 REQUIRED)
endif()
if(CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "accd has chosen a build type for this project")
endif()
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

add_executable(run-on-host ../../../examples/run_on_host.c)
target_link_libraries(run-on-host PRIVATE accd::accd ${CMAKE_DL_LIBS})

add_executable(bound bound.c)
accd_target_openacc(bound DEVICE_SOURCES fast.cu DEVICE_OPTIONS "-DSTEP=sizeof(\"$x ' y\")")

install(TARGETS run-on-host bound)
