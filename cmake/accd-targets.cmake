# What accd offers other projects, installed or as a subproject. Needs accd_PREFIX and accd_INCLUDE_DIR.
add_library(accd::accd SHARED IMPORTED ${accd_TARGET_SCOPE})
set_target_properties(accd::accd PROPERTIES
  IMPORTED_LOCATION "${accd_PREFIX}/lib/libaccd.so.1"
  IMPORTED_SONAME libaccd.so.1
  INTERFACE_INCLUDE_DIRECTORIES "${accd_INCLUDE_DIR}")
add_library(accd::preload MODULE IMPORTED ${accd_TARGET_SCOPE})
set_target_properties(accd::preload PROPERTIES IMPORTED_LOCATION "${accd_PREFIX}/lib/libaccd-preload.so")
foreach(accd_program accdctl accd-cc)
  add_executable(accd::${accd_program} IMPORTED ${accd_TARGET_SCOPE})
  set_target_properties(accd::${accd_program} PROPERTIES IMPORTED_LOCATION "${accd_PREFIX}/bin/${accd_program}")
endforeach()

# accd_target_openacc(TARGET [OFFLOAD NAME...] [DEVICE_SOURCES FILE.cu...] [DEVICE_OPTIONS OPTION...])
# Builds TARGET's C, C++ and Fortran as OpenACC, through accd-cc.
function(accd_target_openacc target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OFFLOAD;DEVICE_SOURCES;DEVICE_OPTIONS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "accd_target_openacc: expected OFFLOAD, DEVICE_SOURCES or DEVICE_OPTIONS "
                        "before '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT "${CMAKE_C_COMPILER_ID} ${CMAKE_CXX_COMPILER_ID} ${CMAKE_Fortran_COMPILER_ID}" MATCHES "GNU")
    message(FATAL_ERROR "accd_target_openacc: accd-cc needs GCC as the project's compiler")
  endif()
  if(NOT arg_OFFLOAD)
    set(arg_OFFLOAD nvptx-none)
  endif()
  list(JOIN arg_OFFLOAD "," offload)
  set(flags -fopenacc "-foffload=${offload}")
  target_compile_options(${target} PRIVATE ${flags})
  target_link_options(${target} PRIVATE ${flags})

  add_dependencies(${target} accd::accd-cc)
  get_target_property(wrapper accd::accd-cc IMPORTED_LOCATION)
  foreach(language C CXX Fortran)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER "${wrapper}")
    # One that the project has set for all its targets would run accd-cc twice.
    set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER)
  endforeach()

  # Before CMake 4.1, only this launcher serves Fortran's links. It is pasted into a build rule.
  list(TRANSFORM arg_DEVICE_OPTIONS PREPEND --device-option=)
  set(launcher "")
  foreach(word IN LISTS wrapper arg_DEVICE_OPTIONS)
    string(REPLACE "'" "'\\''" word "${word}")
    if(CMAKE_GENERATOR MATCHES Ninja)
      string(REPLACE "$" "$$" word "${word}")
    endif()
    string(APPEND launcher "'${word}' ")
  endforeach()
  set_property(TARGET ${target} PROPERTY RULE_LAUNCH_LINK "${launcher}")

  foreach(source IN LISTS arg_DEVICE_SOURCES)
    if(NOT source MATCHES "\\.cu$")
      message(FATAL_ERROR "accd_target_openacc: the device source '${source}' must end in .cu")
    elseif(NOT CMAKE_C_COMPILER_LOADED)
      message(FATAL_ERROR "accd_target_openacc: DEVICE_SOURCES needs C among the project's languages")
    endif()
    get_filename_component(source "${source}" ABSOLUTE)
    target_sources(${target} PRIVATE "${source}")
    # accd-cc knows device source by its name, whatever language CMake takes it for.
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES LANGUAGE C)
  endforeach()
endfunction()
