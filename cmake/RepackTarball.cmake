# CPack's own tarball has its files in the disk's order, and owned by whoever built it. Unpacked by
# root, that would let the user with the builder's uid change accd.
if(CPACK_GENERATOR STREQUAL "TGZ")
  string(TIMESTAMP now "%s" UTC)
  execute_process(
    COMMAND tar --create --sort=name --owner=0 --group=0 --numeric-owner --mtime=@${now} --format=gnu
            "${CPACK_PACKAGE_FILE_NAME}"
    COMMAND gzip -9n
    WORKING_DIRECTORY "${CPACK_TOPLEVEL_DIRECTORY}"
    OUTPUT_FILE "${CPACK_PACKAGE_FILES}"
    COMMAND_ERROR_IS_FATAL ANY)
endif()
