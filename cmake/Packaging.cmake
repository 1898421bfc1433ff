# What is installed beside the programs, and the packages that CPack makes of it all.
include(CMakePackageConfigHelpers)
set(packaging "${PROJECT_SOURCE_DIR}/packaging")

# The build folder is a prefix for these too.
configure_file("${packaging}/accd.pc.in" lib/pkgconfig/accd.pc @ONLY)
configure_file(cmake/accd-config.cmake lib/cmake/accd/accd-config.cmake COPYONLY)
configure_file(cmake/accd-targets.cmake lib/cmake/accd/accd-targets.cmake COPYONLY)
write_basic_package_version_file(lib/cmake/accd/accd-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include" "${PROJECT_BINARY_DIR}/packaging")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/client/accd.h" "${PROJECT_BINARY_DIR}/include/accd.h" SYMBOLIC)
install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/pkgconfig" "${PROJECT_BINARY_DIR}/lib/cmake" DESTINATION lib)

foreach(program accd accdctl accd-cc)
  install(FILES "${packaging}/completion/accdctl.bash" DESTINATION share/bash-completion/completions
          RENAME ${program})
  install(FILES "${packaging}/completion/accdctl.fish" DESTINATION share/fish/vendor_completions.d
          RENAME ${program}.fish)
endforeach()
install(FILES "${packaging}/completion/_accd" DESTINATION share/zsh/site-functions)

function(add_manual_page name summary)
  set(page "${PROJECT_BINARY_DIR}/packaging/${name}.1")
  file(GLOB tools "${packaging}/man/*")
  add_custom_command(
    OUTPUT "${page}"
    COMMAND sh "${packaging}/man/write" "${PROJECT_BINARY_DIR}/bin/${name}" ${PROJECT_VERSION} "${summary}" "${page}"
    DEPENDS daemon accdctl accd-cc accd-inspect accd-remote ${tools}
    VERBATIM)
  add_custom_target(${name}-manual ALL DEPENDS "${page}")
  install(FILES "${page}" DESTINATION share/man/man1)
endfunction()
# The pages come from running the programs.
if(NOT CMAKE_CROSSCOMPILING AND NOT sanitizer_link_options)
  add_manual_page(accd "daemon that compiles and caches GPU code")
  add_manual_page(accdctl "compile GPU code through accd, and look after its cache")
  add_manual_page(accd-cc "run GCC with OpenACC's bind and device_type clauses")
endif()

install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/accd)
install(DIRECTORY docs examples DESTINATION share/doc/accd PATTERN build* EXCLUDE)

set(CPACK_PACKAGE_CONTACT "The accd authors <maintainers@accd.invalid>" CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "compile service and cache for GPU code")
set(CPACK_PACKAGE_FILE_NAME "accd-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/ArrangePackage.cmake")
set(CPACK_POST_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/RepackTarball.cmake")
set(CPACK_ACCD_MULTIARCH "${CMAKE_LIBRARY_ARCHITECTURE}")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
file(READ "${packaging}/debian/description" CPACK_DEBIAN_PACKAGE_DESCRIPTION)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, g++ | c++-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc-offload-nvptx, gcc-offload-amdgcn, gfortran, clang-19, libclc-19, lld-19, rocm-device-libs")
foreach(file postinst prerm postrm shlibs triggers)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${packaging}/debian/${file}")
endforeach()
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
