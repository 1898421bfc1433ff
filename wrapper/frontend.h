/* What the stages for cc1, cc1plus and f951 have in common. */
#pragma once

#include "gcc/rewriting.h"
#include "wrapper/rules.h"

#define FRONTEND_VALUED_OPTIONS                                                                 \
    "-o -I -D -U -A -J -MF -MT -MQ -include -imacros -isystem -iquote -idirafter -iprefix "     \
    "-iwithprefix -iwithprefixbefore -isysroot -imultilib -imultiarch -dumpbase -dumpbase-ext " \
    "-dumpdir -aux-info --param -fintrinsic-modules-path --output-pch"

struct frontend {
    struct command command;
    const char *input;
    const char *output; /* "-" for standard output */
    struct text source;
    struct spool standard_input; /* a copy, if the source came that way */
    struct text log;
};

bool frontend_is_device_source(const char *path);
/* Becomes the program if it has no source to compile. */
struct frontend frontend_start(struct arena *arena, char **words);
/* Becomes the command as it was given. */
_Noreturn void frontend_exec(const struct frontend *frontend);

/* GCC rejects both clauses, so a source that it compiles has neither, and costs nothing extra.
 * Returns whether the command has succeeded; if not, it has said nothing. */
bool frontend_compiles_as_it_is(const struct frontend *frontend);
/* A guess from lines that have the sentinel, which only saves trying that. */
bool frontend_may_have_clause(struct arena *arena, const char *source, const char *sentinel);
/* Returns NULL if that fails. Its warnings go to the log. */
const char *frontend_preprocess(struct frontend *frontend, struct command command);
struct rewriting frontend_start_rewriting(struct frontend *frontend, const char *text);

/* Compiles `text` in place of the source, and returns the exit status. The rules for make then name
 * the source and `also_read`. */
int frontend_compile(const struct frontend *frontend, struct command command, const char *text,
                     const string_list *also_read, struct text *ret_output);
/* Writes the output, with the rewriting's records. */
void frontend_finish(const struct frontend *frontend, const struct rewriting *rewriting,
                     struct text *assembly);
