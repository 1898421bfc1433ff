# Read by find_package(accd).
get_filename_component(accd_PREFIX "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(accd_PREFIX "${accd_PREFIX}/../../../.." ABSOLUTE)
set(accd_INCLUDE_DIR "${accd_PREFIX}/include")
if(NOT TARGET accd::accd)
  include("${CMAKE_CURRENT_LIST_DIR}/accd-targets.cmake")
endif()
