# CPack runs this on the installed tree, just before it packs that.
cmake_policy(VERSION 3.20)
include("${CMAKE_CURRENT_LIST_DIR}/NamePrefix.cmake")
set(tree "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(docs "${tree}/share/doc/accd")

function(move from to)
  get_filename_component(folder "${tree}/${to}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(RENAME "${tree}/${from}" "${tree}/${to}")
endfunction()

# Relative, so that the package also works when it is unpacked somewhere else.
function(link_into folder)
  file(MAKE_DIRECTORY "${tree}/${folder}")
  foreach(path IN LISTS ARGN)
    get_filename_component(name "${path}" NAME)
    file(RELATIVE_PATH target "${tree}/${folder}" "${tree}/lib/accd/${path}")
    file(CREATE_LINK "${target}" "${tree}/${folder}/${name}" SYMBOLIC)
  endforeach()
endfunction()

# accd's parts find each other in one bin/ and one lib/, which Debian's layout does not offer. So
# they keep a prefix of their own, /usr/lib/accd, and what is public is linked from the usual places.
function(arrange_for_debian)
  accd_write_files_naming("${tree}" /usr ${CPACK_PACKAGE_VERSION})
  # Everything is on the default paths already.
  file(REMOVE_RECURSE "${tree}/share/modulefiles")
  file(READ "${docs}/job.sbatch" script)
  string(REGEX REPLACE "\nmodule [^\n]*" "" script "${script}")
  file(WRITE "${docs}/job.sbatch" "${script}")

  move(lib private/lib)
  move(bin private/bin)
  move(private lib/accd)
  move(lib/accd/lib/systemd lib/systemd)
  move(share/zsh/site-functions share/zsh/vendor-completions)
  set(libraries lib/${CPACK_ACCD_MULTIARCH})
  link_into(bin bin/accd bin/accdctl bin/accd-cc)
  link_into(${libraries} lib/libaccd.so lib/libaccd.so.1 lib/libaccd-preload.so lib/libaccd-offload.so)
  link_into(${libraries}/cmake lib/cmake/accd)
  file(CREATE_LINK ../../include "${tree}/lib/accd/include" SYMBOLIC)
  move(lib/accd/lib/pkgconfig ${libraries}/pkgconfig)
  file(READ "${tree}/${libraries}/pkgconfig/accd.pc" fields)
  string(REPLACE "/../..\n" "/../../..\n" fields "${fields}")
  string(REPLACE "{prefix}/lib\n" "{prefix}/${libraries}\n" fields "${fields}")
  file(WRITE "${tree}/${libraries}/pkgconfig/accd.pc" "${fields}")

  move(share/doc/accd/LICENSE share/doc/accd/copyright)
  move(share/doc/accd/CHANGELOG.md share/doc/accd/NEWS)
  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/../packaging/debian/changelog.in" "${docs}/changelog" @ONLY)
  file(GLOB compressed "${docs}/changelog" "${docs}/NEWS" "${tree}/share/man/man1/*")
  execute_process(COMMAND gzip -9n ${compressed} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Parts of these libraries are inside the programs, so their terms go along.
foreach(package libprotobuf-c-dev libiberty-dev uthash-dev)
  if(EXISTS /usr/share/doc/${package}/copyright)
    configure_file(/usr/share/doc/${package}/copyright "${docs}/notices/${package}" COPYONLY)
  else()
    message(WARNING "The licence of ${package} was not found. Add it before you pass the package on.")
  endif()
endforeach()

if(CPACK_GENERATOR STREQUAL "DEB")
  arrange_for_debian()
else()
  # A unit cannot name a path relative to itself.
  accd_write_files_naming("${tree}" /opt/accd ${CPACK_PACKAGE_VERSION} MOVABLE)
endif()
# Whatever the builder's umask is.
execute_process(COMMAND chmod -R u+w,go=u-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
