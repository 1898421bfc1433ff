add_library(fuzz_input STATIC input.c)
target_link_libraries(fuzz_input PUBLIC base)

add_executable(fuzz-assembly assembly.c mutator.c)
add_executable(fuzz-bundle bundle.c)
add_executable(fuzz-directives directives.c ../../backends/diagnosis.c ../../backends/nvrtc_text.c
                               ../../backends/prefix.c mutator.c)
add_executable(fuzz-fortran fortran.c mutator.c)
add_executable(fuzz-messages messages.c ../../server/channel.c)
add_executable(fuzz-remote remote.c)
add_executable(fuzz-stored stored.c)

target_link_libraries(fuzz-assembly PRIVATE fuzz_input gcc_offload)
target_link_libraries(fuzz-bundle PRIVATE fuzz_input cache)
target_link_libraries(fuzz-directives PRIVATE fuzz_input gcc_offload)
target_link_libraries(fuzz-fortran PRIVATE fuzz_input gcc_offload)
target_link_libraries(fuzz-messages PRIVATE fuzz_input protocol PkgConfig::UV)
target_link_libraries(fuzz-remote PRIVATE fuzz_input remote)
target_link_libraries(fuzz-stored PRIVATE fuzz_input cache)
