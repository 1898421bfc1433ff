/* The peculiarities of the text that NVRTC reads and writes. */
#pragma once

#include "base/text.h"

#define NVRTC_HEADER_NAME "__nv_nvrtc_builtin_header.h"

/* NVRTC takes the byte 0xFF for the end of the source, and says nothing. */
const char *nvrtc_text_escape(struct arena *arena, const char *source);
/* Appends a log, with `file(12):` turned into `file:12:` as other compilers write it. */
void nvrtc_text_add_log(struct text *to, const char *log);
bool nvrtc_text_has_errors(const char *log);
/* Removes what NVRTC appends to every source. Returns false if the text stops short of that. */
bool nvrtc_text_cut_end(char *preprocessed);
/* The history that macros.h needs, from the front end's raw listing. */
const char *nvrtc_text_history(struct arena *arena, const char *listing);
