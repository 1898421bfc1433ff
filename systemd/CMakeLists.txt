# These name the prefix, which `cmake --install --prefix` may change, so they are written then.
install(CODE "set(sources \"${CMAKE_CURRENT_SOURCE_DIR}\")\nset(VERSION ${PROJECT_VERSION})")
install(CODE [[
  get_filename_component(PREFIX "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
  function(install_for_prefix source target)
    message(STATUS "Installing: $ENV{DESTDIR}${PREFIX}/${target}")
    configure_file("${sources}/${source}" "$ENV{DESTDIR}${PREFIX}/${target}" @ONLY)
  endfunction()
  foreach(unit system/accd.socket system/accd.service user/accd.socket user/accd.service)
    install_for_prefix(${unit} lib/systemd/${unit})
  endforeach()
  install_for_prefix(modulefile share/modulefiles/accd/${VERSION})
  install_for_prefix(job.sbatch share/doc/accd/job.sbatch)
]])
