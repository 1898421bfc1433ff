add_library(test_support STATIC support/modules.c support/sandbox.c)
target_link_libraries(test_support PUBLIC protocol accd PkgConfig::CRITERION PkgConfig::JANSSON)

add_library(fake_driver SHARED support/fake_driver.c)
target_compile_options(fake_driver PRIVATE -fno-sanitize=all)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake-driver")
# Without an AMD GPU, the real library of this name can make libgomp end a program.
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake-driver")
file(TOUCH "${CMAKE_CURRENT_BINARY_DIR}/fake-driver/libhsa-runtime64.so.1")
configure_file(../examples/normalize.c normalize.c COPYONLY)
configure_file(../examples/portable/routines.h portable-example/routines.h COPYONLY)
configure_file(../examples/portable/shade.c portable-example/shade.c COPYONLY)

configure_file(gpu/frameworks.py frameworks.py COPYONLY)

# In a sanitized build, it lends its run time to the preload.
add_executable(vendor-caller preload/caller.c)
target_link_libraries(vendor-caller PRIVATE base)
set_target_properties(vendor-caller PROPERTIES ENABLE_EXPORTS ON)
add_executable(threaded-caller scenarios/threaded_caller.c)
target_link_libraries(threaded-caller PRIVATE accd Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(threaded-caller PROPERTIES ENABLE_EXPORTS ON)
if(ACCD_SANITIZE_THREADS)
  target_sources(daemon PRIVATE support/visible_close.c)
  # Criterion maps memory where this sanitizer allows none, so another build's tests drive this one.
  return()
endif()

# These preload into programs that have no sanitizer.
set(unsanitized gpu/frameworks_test.c gpu/openacc_test.c preload/job_test.c)
sources_in(gpu EXCEPT ${unsanitized})
set(gpu_tests ${sources})
sources_in(cluster install openacc portable preload scenarios tools unit variants
           EXCEPT ${unsanitized} preload/caller.c scenarios/threaded_caller.c)
add_executable(accd-tests ${gpu_tests} ${sources} support/faults.c support/mounts.c ../backends/prefix.c)
target_link_libraries(accd-tests PRIVATE test_support cache gcc_offload remote m)
list(JOIN sanitizer_link_options " " sanitizer_flags)
target_compile_definitions(accd-tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  SANITIZER_FLAGS="${sanitizer_flags}")
add_dependencies(accd-tests accdctl accd-cc fake_driver threaded-caller vendor-caller)
if(NOT ACCD_SANITIZE)
  list(APPEND gpu_tests gpu/frameworks_test.c gpu/openacc_test.c)
  target_sources(accd-tests PRIVATE ${unsanitized})
  add_executable(accd-soak soak/client.c soak/inputs.c soak/processes.c soak/soak.c)
  target_link_libraries(accd-soak PRIVATE accd counters protocol)
  add_dependencies(accd-soak accd-preload)
  target_sources(accd-tests PRIVATE soak/soak_test.c)
  add_dependencies(accd-tests accd-soak)
endif()

# What scripts/pack-gpu-tests carries. Unlike a RUNPATH, an RPATH also finds Criterion's libraries.
add_executable(accd-gpu-tests ${gpu_tests})
target_link_libraries(accd-gpu-tests PRIVATE test_support m)
target_compile_definitions(accd-gpu-tests PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_options(accd-gpu-tests PRIVATE -Wl,--disable-new-dtags)
add_dependencies(accd-gpu-tests accdctl accd-cc)
