# accdctl's commands that open the database. They are apart so that accdctl loads no more than libc
# and jansson.
sources_in(.)
add_executable(accd-inspect ${sources})
target_link_libraries(accd-inspect PRIVATE client cache command_support)
set_target_properties(accd-inspect PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_dependencies(accdctl accd-inspect)
install(TARGETS accd-inspect RUNTIME DESTINATION lib)
