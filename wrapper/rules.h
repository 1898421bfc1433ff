/* The rules for make that -MD and its kin ask for, when the compiler has read a stand-in source. */
#pragma once

#include "wrapper/command.h"
#include "wrapper/spool.h"

#define RULES_OPTIONS "-M -MM -MD -MMD -MF -MG -MP -MT -MQ"

struct rules {
    const char *path; /* NULL if none are wanted */
    const char *source;
    bool has_empty_rules;
    struct spool draft;
};

/* Has the command write its rules to a draft. */
struct rules rules_redirect(struct command *command, const char *source, const char *output);
/* Writes them where they belong, with the real source in place of the stand-in, and `also_read`. */
void rules_write(struct arena *arena, const struct rules *rules, const char *stand_in,
                 const string_list *also_read);
