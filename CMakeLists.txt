cmake_minimum_required(VERSION 3.20)
project(accd VERSION 0.1.0 LANGUAGES C)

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
add_link_options(-Wl,--as-needed)
include_directories("${PROJECT_SOURCE_DIR}")
include_directories(SYSTEM "${PROJECT_BINARY_DIR}/generated")

find_package(Threads REQUIRED)
find_program(PROTOC_C protoc-c REQUIRED)
# Static, so that the client needs libc alone.
find_library(PROTOBUF_C libprotobuf-c.a REQUIRED)
find_library(INIH libinih.a REQUIRED)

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

add_library(base STATIC base/arena.c base/files.c base/install.c base/log.c base/settings.c base/target.c
                        base/text.c)
target_link_libraries(base PUBLIC ${INIH} Threads::Threads ${CMAKE_DL_LIBS})

set(messages "${PROJECT_BINARY_DIR}/generated/protocol")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated")
foreach(schema wire offload)
  add_custom_command(
    OUTPUT "${messages}/${schema}.pb-c.c" "${messages}/${schema}.pb-c.h"
    COMMAND "${PROTOC_C}" "--c_out=${PROJECT_BINARY_DIR}/generated" protocol/${schema}.proto
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    DEPENDS protocol/${schema}.proto
    VERBATIM)
endforeach()
add_library(protocol STATIC "${messages}/wire.pb-c.c" "${messages}/offload.pb-c.c"
                            protocol/decode.c
                            protocol/endpoint.c protocol/frame.c protocol/message.c
                            protocol/stamps.c protocol/vendor_api.c protocol/worker_start.c)
target_link_libraries(protocol PUBLIC base ${PROTOBUF_C})

add_library(client OBJECT
  client/ask.c client/call.c client/compile.c client/connection.c client/device.c
  client/device_link.c client/direct.c client/environment.c client/launch.c client/request.c
  client/result.c)
target_link_libraries(client PUBLIC protocol)
add_library(counters STATIC cache/counters.c cache/location.c)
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
target_link_libraries(digest PUBLIC PkgConfig::CRYPTO)
add_library(manifest STATIC cache/manifest.c)
target_link_libraries(manifest PUBLIC protocol digest)
add_library(cache STATIC cache/key.c cache/schema.c cache/store.c)
target_link_libraries(cache PUBLIC counters manifest PkgConfig::SQLITE PkgConfig::ZSTD)

add_library(directives STATIC
  directives/bodies.c directives/builtins.c directives/clauses.c directives/declarator.c
  directives/dialect.c directives/forwarder.c directives/lexer.c directives/library.c
  directives/lower.c directives/macros.c directives/program.c directives/reach.c
  directives/routines.c directives/scan.c directives/selection.c directives/signature.c
  directives/explain.c directives/survey.c directives/targets.c
  directives/typenames.c directives/unit.c)
# The demangler, without a shared libstdc++ that could be older than a vendor's library needs.
target_link_libraries(directives PUBLIC base supc++)

add_library(gcc_offload STATIC
  gcc/c_code.c gcc/c_source.c gcc/constructs.c gcc/fortran_dump.c gcc/fortran_scopes.c
  gcc/fortran_source.c gcc/fortran_text.c gcc/gcn.c gcc/image.c gcc/nvptx.c gcc/ptx.c gcc/record.c
  gcc/callee.c gcc/gimple.c gcc/rewriting.c gcc/splice.c gcc/symbols.c gcc/table.c gcc/thunks.c)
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
add_executable(accd-worker
  backends/compiler.c backends/discover.c backends/gpus.c backends/headers.c backends/hiprtc.c
  backends/host.c backends/job.c backends/nvjitlink.c backends/nvrtc.c backends/nvrtc_text.c
  backends/device_link.c backends/diagnosis.c backends/replay.c backends/transcript.c
  backends/options.c backends/pipeline.c backends/rtc.c backends/scratch.c backends/supervisor.c
  backends/precompiled.c backends/precompiling.c backends/prefix.c backends/program_folder.c
  backends/shelf.c backends/sibling.c
  backends/trace.c backends/watchdog.c backends/worker.c generated/shipped_headers.c)
target_link_libraries(accd-worker PRIVATE accd-recorder gcc_offload manifest)
set_target_properties(accd-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

add_executable(daemon
  server/channel.c server/flight.c server/failures.c server/intake.c server/lookup.c server/main.c server/peer.c
  server/recent.c
  server/request.c server/server.c server/storage.c server/tally.c server/toolchain.c)
target_link_libraries(daemon PRIVATE cache PkgConfig::SYSTEMD PkgConfig::UV)
set_target_properties(daemon PROPERTIES OUTPUT_NAME accd)

add_executable(accd-system system/main.c system/spawn.c system/users.c)
target_link_libraries(accd-system PRIVATE protocol PkgConfig::SYSTEMD)
set_target_properties(accd-system PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_dependencies(daemon accd-system)
add_subdirectory(systemd)

add_library(accd SHARED)
target_link_libraries(accd PRIVATE client)
target_include_directories(accd INTERFACE client)
target_link_options(accd PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/client/libaccd.map")
set_target_properties(accd PROPERTIES SOVERSION 1 PUBLIC_HEADER client/accd.h)
add_dependencies(accd daemon accd-worker)

add_library(command_support STATIC cli/output.c cli/relay.c)
target_link_libraries(command_support PUBLIC base)
add_executable(accdctl cli/accdctl.c cli/compile.c cli/run.c cli/stats.c)
target_link_libraries(accdctl PRIVATE client command_support counters PkgConfig::JANSSON)
add_dependencies(accdctl daemon accd-preload accd-worker)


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
add_executable(accd-cc
  wrapper/c_stage.c wrapper/checking.c wrapper/command.c wrapper/device_stage.c wrapper/embedding.c
  wrapper/failure.c wrapper/fortran_stage.c wrapper/frontend.c wrapper/includes.c
  wrapper/link_inputs.c wrapper/link_stage.c wrapper/main.c wrapper/rules.c wrapper/spool.c)
target_link_libraries(accd-cc PRIVATE client command_support gcc_offload PkgConfig::ELF)
add_dependencies(accd-cc accd-offload accd-worker daemon start_object)
install(FILES "${PROJECT_BINARY_DIR}/lib/accd-start.o" DESTINATION lib)

install(TARGETS daemon accdctl accd-cc accd accd-offload accd-recorder RUNTIME DESTINATION bin LIBRARY DESTINATION lib
        PUBLIC_HEADER DESTINATION include)
install(TARGETS accd-system accd-worker RUNTIME DESTINATION lib)

add_executable(run-on-host examples/run_on_host.c)
target_link_libraries(run-on-host PRIVATE accd ${CMAKE_DL_LIBS})

if(ACCD_TESTS)
  add_library(bench_support STATIC bench/inputs.c bench/shell.c)
  target_link_libraries(bench_support PUBLIC base)
  # Apart from accd-bench, so that a process that is timed loads no more than it needs.
  add_executable(accd-bench-client
    bench/client/commands.c bench/client/library.c bench/client/linkers.c bench/client/main.c
    bench/client/rtc.c bench/client/vendor.c)
  target_link_libraries(accd-bench-client PRIVATE accd bench_support)
  set_target_properties(accd-bench-client PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  add_executable(accd-bench
    bench/bench.c bench/chart.c bench/clients.c bench/cpu_meter.c bench/daemon.c bench/machine.c
    bench/report.c bench/samples.c bench/tally.c bench/timing.c
    bench/parts/crowd.c bench/parts/directives.c bench/parts/entries.c bench/parts/gpu.c
    bench/parts/hits.c bench/parts/links.c bench/parts/misses.c bench/parts/openacc.c
    bench/parts/project.c bench/parts/ranks.c bench/parts/starts.c)
  target_compile_definitions(accd-bench PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  target_link_libraries(accd-bench PRIVATE bench_support command_support counters PkgConfig::SQLITE m)
  add_dependencies(accd-bench accd-bench-client accdctl accd-cc)
  configure_file(bench/peers.py bench/peers.py COPYONLY)
  pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
  if(CRITERION_FOUND)
    add_subdirectory(tests)
  endif()
endif()
