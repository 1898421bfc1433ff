/* What accd must know about the user's compiler options. */
#pragma once

#include "backends/backend.h"

/* Sorts a job's options into the build, after accd's own macros. Returns NULL, or which option
 * cannot be honoured. */
const char *options_sort(struct build *build, const Wire__Job *job);
/* A copy of them, as they were given. */
string_list options_of_job(struct arena *arena, const Wire__Job *job);
/* Appends options, leaving out a -std for the other language. */
void options_append(struct arena *arena, string_list *to, const string_list *from, bool as_c);
/* At the end, it could become the argument of the user's last option. */
void options_prepend(struct arena *arena, string_list *options, const char *option);
bool options_have(const string_list *options, const char *const *prefixes);

bool options_make_relocatable(const struct build *build);
/* True unless every option is known not to put the working folder into the output. */
bool options_may_embed_folder(const struct build *build);
/* Debug information and relocatable code name the compile that parsed the headers. */
bool options_suit_precompiled(const struct build *build);
bool options_force_includes(const struct build *build);
bool options_embed_mtimes(const struct build *build);
