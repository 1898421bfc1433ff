/* Whether an intercepted compile would give the same for a program in any other folder.
 *
 * The program's name can reach the code only as __FILE__ and its kin, which the preprocessor
 * expands, through a built-in function, or through an option. Files are judged by the trace. */
#pragma once

#include "backends/backend.h"

#define FILE_BUILTIN "__builtin_FILE"

/* Whether preprocessed source has the text anywhere but in its line markers. */
bool program_folder_shows_text(const char *preprocessed, const char *text);
/* Judges all but FILE_BUILTIN. */
bool program_folder_reaches_source(const struct build *build, const Wire__Job *job,
                                   const char *preprocessed);
bool program_folder_reaches_answers(const char *folder, const struct transcript *transcript);
/* libcu++ has FILE_BUILTIN in default arguments that few kernels use. If the answers are the same
 * when its value is known only at run time, no value of it can matter. */
struct digest program_folder_compile_blind(const struct backend *backend, struct build build,
                                           Wire__Job job, const char *name);
