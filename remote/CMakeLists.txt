pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.75)

sources_in(.)
add_library(remote STATIC ${sources})
target_link_libraries(remote PUBLIC cache PkgConfig::UV)
if(ACCD_FUZZ)
  return()
elseif(sanitizer_link_options)
  # The library below finds the sanitizer in the program that loads it.
  target_link_options(remote INTERFACE -rdynamic)
endif()

sources_in(http)
add_library(accd-http MODULE ${sources})
target_link_libraries(accd-http PRIVATE protocol PkgConfig::CURL PkgConfig::UV)
target_link_options(accd-http PRIVATE -Wl,--exclude-libs,ALL)

sources_in(tool)
add_executable(accd-remote ${sources})
target_link_libraries(accd-remote PRIVATE remote command_support)
set_target_properties(accd-remote PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_dependencies(accd-remote accd-http)

install(TARGETS accd-http accd-remote RUNTIME DESTINATION lib LIBRARY DESTINATION lib)
