cmake_minimum_required(VERSION 3.20)
project(accd VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Compile service and cache for GPU code, with OpenACC's bind and device_type")
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

option(ACCD_WERROR "Treat warnings as errors" OFF)
option(ACCD_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(ACCD_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)
option(ACCD_FUZZ "Build only the fuzz targets, which need Clang" OFF)
option(ACCD_PRELOAD_ONLY "Build only the preload, which needs few libraries to cross-compile" OFF)
option(ACCD_TESTS "Build the tests, if Criterion is installed, and the benchmark" ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# accd finds its own programs at fixed places below its prefix, and the build folder is one too.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")

add_compile_definitions(_GNU_SOURCE ACCD_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers
                    $<$<BOOL:${ACCD_WERROR}>:-Werror>)
# Where accd was built is no part of what is built.
add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." "-ffile-prefix-map=${PROJECT_BINARY_DIR}=build")
add_link_options(-Wl,--as-needed)
# A symbol that the preload lacks would otherwise end a user's program at its first call.
if(NOT (ACCD_FUZZ OR ACCD_SANITIZE OR ACCD_SANITIZE_THREADS))
  add_link_options(-Wl,--no-undefined)
endif()
include_directories("${PROJECT_SOURCE_DIR}")
include_directories(SYSTEM "${PROJECT_BINARY_DIR}/generated")

# Sets `sources` to the C files of the given folders, less those named after EXCEPT.
macro(sources_in)
  cmake_parse_arguments(folders "" "" EXCEPT ${ARGN})
  list(TRANSFORM folders_UNPARSED_ARGUMENTS APPEND /*.c)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${folders_UNPARSED_ARGUMENTS})
  list(REMOVE_ITEM sources ${folders_EXCEPT} "")
endmacro()

find_package(Threads REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)
# Static, so that the client needs libc alone.
find_library(PROTOBUF_C libprotobuf-c.a REQUIRED)

# It is loaded into compilers, so it comes before the sanitizers are switched on.
add_library(accd-recorder SHARED backends/recorder.c)
target_link_libraries(accd-recorder PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(accd-recorder PRIVATE -fno-delete-null-pointer-checks)

if(ACCD_FUZZ)
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=fuzzer,address,undefined)
elseif(ACCD_SANITIZE OR ACCD_SANITIZE_THREADS)
  set(sanitizer_link_options -fsanitize=address,undefined)
  if(ACCD_SANITIZE_THREADS)
    set(sanitizer_link_options -fsanitize=thread)
  endif()
  add_compile_options(${sanitizer_link_options} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU)
    # As two shared libraries, only one of them would write its reports to a file.
    list(APPEND sanitizer_link_options -static-libasan -static-libubsan -static-libtsan)
  endif()
  add_link_options(${sanitizer_link_options})
  add_library(sanitizer_options OBJECT tests/support/sanitizer_options.c)
  target_compile_definitions(sanitizer_options PRIVATE REPORT_FOLDER="${PROJECT_BINARY_DIR}/reports")
  target_compile_options(sanitizer_options PRIVATE -fno-sanitize=all)
  link_libraries($<TARGET_OBJECTS:sanitizer_options>)
endif()

sources_in(base EXCEPT base/digest.c)
add_library(base STATIC ${sources})
target_link_libraries(base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

set(messages "${PROJECT_BINARY_DIR}/generated/protocol")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated")
sources_in(protocol)
file(GLOB schemas CONFIGURE_DEPENDS protocol/*.proto)
foreach(file ${schemas})
  get_filename_component(schema "${file}" NAME_WE)
  list(APPEND sources "${messages}/${schema}.pb-c.c")
  add_custom_command(
    OUTPUT "${messages}/${schema}.pb-c.c" "${messages}/${schema}.pb-c.h"
    COMMAND "${PROTOC_C}" "--c_out=${PROJECT_BINARY_DIR}/generated" protocol/${schema}.proto
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    DEPENDS protocol/${schema}.proto
    VERBATIM)
endforeach()
add_library(protocol STATIC ${sources})
target_link_libraries(protocol PUBLIC base ${PROTOBUF_C})

sources_in(client)
add_library(client OBJECT ${sources})
target_link_libraries(client PUBLIC protocol)
add_library(counters STATIC cache/bypasses.c cache/counters.c cache/location.c)
target_link_libraries(counters PUBLIC base)

add_library(gomp_hook STATIC preload/counting.c preload/gomp_hook.c preload/gomp_link.c
                             preload/objects.c)
target_link_libraries(gomp_hook PUBLIC counters protocol)
add_library(accd-preload SHARED
  preload/compiling.c preload/consult.c preload/dispatch.c preload/dlsym.c preload/exports.c
  preload/library.c preload/linking.c preload/program.c)
target_link_libraries(accd-preload PRIVATE client gomp_hook)
target_link_options(accd-preload PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/preload/preload.map")
# A search path would have every process of a job look for libc there.
set_target_properties(accd-preload PROPERTIES INSTALL_RPATH "")
install(TARGETS accd-preload LIBRARY DESTINATION lib)
if(ACCD_PRELOAD_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(UV REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto>=3)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
find_library(IBERTY libiberty.a REQUIRED)
find_path(UTHASH_INCLUDE uthash.h REQUIRED)
include_directories(SYSTEM "${UTHASH_INCLUDE}")

add_library(digest STATIC base/digest.c)
target_link_libraries(digest PUBLIC base PkgConfig::CRYPTO)
add_library(manifest STATIC cache/known_files.c cache/manifest.c)
target_link_libraries(manifest PUBLIC protocol digest)
sources_in(cache EXCEPT cache/bypasses.c cache/counters.c cache/known_files.c cache/location.c
           cache/manifest.c)
add_library(cache STATIC ${sources})
target_link_libraries(cache PUBLIC counters manifest PkgConfig::SQLITE PkgConfig::ZSTD)

add_subdirectory(remote)

sources_in(directives)
add_library(directives STATIC ${sources})
# The demangler, without a shared libstdc++ that could be older than a vendor's library needs.
target_link_libraries(directives PUBLIC base supc++)

sources_in(gcc)
add_library(gcc_offload STATIC ${sources})
target_link_libraries(gcc_offload PUBLIC directives protocol ${IBERTY})
# libiberty.h would declare its own.
target_compile_definitions(gcc_offload PUBLIC HAVE_DECL_BASENAME=1)

if(ACCD_FUZZ)
  add_subdirectory(tests/fuzz)
  set_property(TARGET accd-preload accd-recorder client PROPERTY EXCLUDE_FROM_ALL ON)
  return()
endif()

file(GLOB_RECURSE shipped_headers CONFIGURE_DEPENDS backends/include/*)
add_custom_command(
  OUTPUT generated/shipped_headers.c
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/backends/include"
          -DOUTPUT=generated/shipped_headers.c -P "${PROJECT_SOURCE_DIR}/cmake/EmbedHeaders.cmake"
  DEPENDS ${shipped_headers} cmake/EmbedHeaders.cmake
  VERBATIM)
sources_in(backends EXCEPT backends/recorder.c)
add_executable(accd-worker ${sources} generated/shipped_headers.c)
target_link_libraries(accd-worker PRIVATE accd-recorder gcc_offload manifest)
set_target_properties(accd-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

sources_in(server)
add_executable(daemon ${sources})
target_link_libraries(daemon PRIVATE cache remote PkgConfig::SYSTEMD PkgConfig::UV)
set_target_properties(daemon PROPERTIES OUTPUT_NAME accd)

add_executable(accd-system system/main.c system/spawn.c system/users.c)
target_link_libraries(accd-system PRIVATE protocol PkgConfig::SYSTEMD)
set_target_properties(accd-system PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_dependencies(daemon accd-http accd-system)
add_subdirectory(systemd)

add_library(accd SHARED)
target_link_libraries(accd PRIVATE client)
target_include_directories(accd INTERFACE client)
target_link_options(accd PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/client/libaccd.map")
set_target_properties(accd PROPERTIES SOVERSION 1 PUBLIC_HEADER client/accd.h)
add_dependencies(accd daemon accd-worker)

add_library(command_support STATIC cli/display.c cli/output.c cli/relay.c)
target_link_libraries(command_support PUBLIC base PkgConfig::JANSSON)
sources_in(cli EXCEPT cli/display.c cli/output.c cli/relay.c)
add_executable(accdctl ${sources})
target_link_libraries(accdctl PRIVATE client command_support counters)
add_dependencies(accdctl daemon accd-preload accd-remote accd-worker)
add_subdirectory(inspect)

add_library(accd-offload SHARED preload/offload.c)
target_link_libraries(accd-offload PRIVATE client gomp_hook)
target_link_options(accd-offload PRIVATE
                    "-Wl,--version-script=${PROJECT_SOURCE_DIR}/preload/offload.map")
set_target_properties(accd-offload PROPERTIES INSTALL_RPATH "")
# It becomes part of users' programs.
add_library(start OBJECT wrapper/start.c)
target_compile_options(start PRIVATE -g0 -fno-lto -fno-sanitize=all)
add_custom_command(OUTPUT lib/accd-start.o DEPENDS $<TARGET_OBJECTS:start> start
                   COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_OBJECTS:start> lib/accd-start.o)
add_custom_target(start_object DEPENDS lib/accd-start.o)
sources_in(wrapper EXCEPT wrapper/start.c)
add_executable(accd-cc ${sources})
target_link_libraries(accd-cc PRIVATE client command_support gcc_offload PkgConfig::ELF)
add_dependencies(accd-cc accd-offload accd-worker daemon start_object)
install(FILES "${PROJECT_BINARY_DIR}/lib/accd-start.o" DESTINATION lib)

install(TARGETS daemon accdctl accd-cc accd accd-offload accd-recorder RUNTIME DESTINATION bin LIBRARY DESTINATION lib
        PUBLIC_HEADER DESTINATION include)
install(TARGETS accd-system accd-worker RUNTIME DESTINATION lib)
include(cmake/Packaging.cmake)

add_executable(run-on-host examples/run_on_host.c)
target_link_libraries(run-on-host PRIVATE accd ${CMAKE_DL_LIBS})

if(ACCD_TESTS)
  add_library(bench_support STATIC bench/inputs.c bench/shell.c)
  target_link_libraries(bench_support PUBLIC base)
  # Apart from accd-bench, so that a process that is timed loads no more than it needs.
  sources_in(bench/client)
  add_executable(accd-bench-client ${sources})
  target_link_libraries(accd-bench-client PRIVATE accd bench_support)
  set_target_properties(accd-bench-client PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  sources_in(bench bench/parts EXCEPT bench/inputs.c bench/shell.c)
  add_executable(accd-bench ${sources})
  target_compile_definitions(accd-bench PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  target_link_libraries(accd-bench PRIVATE bench_support cache command_support m)
  add_dependencies(accd-bench accd-bench-client accdctl accd-cc)
  configure_file(bench/peers.py bench/peers.py COPYONLY)
  pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
  if(CRITERION_FOUND)
    add_subdirectory(tests)
  endif()
endif()
