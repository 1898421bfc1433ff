# These name the prefix, which `cmake --install --prefix` may change, so they are written then.
install(SCRIPT "${PROJECT_SOURCE_DIR}/cmake/NamePrefix.cmake")
install(CODE "set(accd_version ${PROJECT_VERSION})")
install(CODE [[
  get_filename_component(accd_prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
  accd_write_files_naming("$ENV{DESTDIR}${accd_prefix}" "${accd_prefix}" ${accd_version})
]])
