# Writes OUTPUT, a C file that holds every file of FOLDER as shipped_headers[].
file(GLOB_RECURSE names RELATIVE "${FOLDER}" "${FOLDER}/*")
set(source "#include \"backends/headers.h\"\nconst struct shipped_header shipped_headers[] = {\n")
foreach(name IN LISTS names)
  file(READ "${FOLDER}/${name}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND source "    {\"${name}\", \"${escaped}\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "${source}    {0},\n};\n")
