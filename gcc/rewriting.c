#include "gcc/rewriting.h"

#include <inttypes.h>

const char *rewriting_anchor(const struct rewriting *rewriting, blob identity)
{
    return arena_printf(
        rewriting->program.arena, RECORD_ANCHOR "_%016" PRIx64,
        fnv_add(FNV_START + rewriting->routines.count, identity.data, identity.len));
}

const char *rewriting_line_marker(struct arena *arena, struct place place, bool is_ours)
{
    return arena_printf(arena, "\n# %u %s%s\n", place.line, string_literal(arena, place.file),
                        is_ours ? " 3" : "");
}

bool rewriting_is_needed_for(struct arena *arena, const char *clauses)
{
    struct lexer lexer = lexer_start(arena, clauses, "");
    for (struct token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
        if (token_in(&token, "bind device_type dtype"))
            return true;
    return false;
}

const char *rewriting_clauses(struct arena *arena, const struct routine_directive *directive,
                              const char *level)
{
    return arena_printf(arena, "%s%s%s",
                        directive->name ? arena_printf(arena, "(%s) ", directive->name) : " ",
                        level, directive->nohost ? " nohost" : "");
}

struct rewriting rewriting_start(struct text *log, const char *name, const char *text,
                                 struct vendor_set vendors)
{
    struct rewriting rewriting = {
        {.arena = log->arena, .role = PROGRAM_IS_FOR_GCC, .log = log}, name, text, vendors};
    target_parse(log->arena, "host", &rewriting.program.target);
    return rewriting;
}
