#include "directives/explain.h"

#include "directives/forwarder.h"

/* Whether a symbol, plain, mangled or demangled, seems to be a function of this name. */
static bool names_function(struct arena *arena, const char *symbol, const char *name)
{
    if (starts_with(symbol, "_Z"))
        return strstr(symbol, arena_printf(arena, "%zu%s", strlen(name), name));
    return equals(unqualified(arena_copy(arena, symbol, strcspn(symbol, "('"))), name);
}

static void explain_missing(struct program *program, const char *symbol)
{
    for (struct name *name = program->names; name; name = name->hh.next) {
        if (!names_function(program->arena, symbol, name->functions.items[0]->name))
            continue;
        program_group(program, name);
        FOR_EACH(each, name->functions) {
            const struct function *function = *each;
            const struct routine *routine = routine_of(function);
            const bool is_on_host = program->target.vendor == VENDOR_HOST;
            if (function != function->symbol->declarations.items[0] ||
                symbol_definition(function->symbol, NULL) || routine_is_forwarded(program, routine))
                continue;
            program_error(program, function_place(function),
                          "'%s' is used, but no source defines it%s", function_full_name(function),
                          !routine                      ? ""
                          : routine->variants.count > 0 ? ", and none of its variants matches"
                          : is_on_host                  ? " (the host ignores 'bind')"
                                                        : "");
        }
    }
}

/* GCC quotes the user's file in place of the generated line, so its log has no mark. */
static bool has_failed_cast(const struct program *program, const struct binding *binding,
                            const char *compiler_log)
{
    const struct place place = binding->choice.application->place;
    const char *start = arena_printf(program->arena, "%s:%u:", place.file, place.line);
    for (const char *at = compiler_log;
         program->target.vendor == VENDOR_HOST && (at = strstr(at, start)); at++)
        if (memmem(at, strcspn(at, "\n"), "static_cast", strlen("static_cast")))
            return true;
    return false;
}

void explain_failure(struct program *program, const binding_list *bindings,
                     const char *compiler_log)
{
    for (size_t i = 0; i < bindings->count; i++)
        if (strstr(compiler_log, forwarder_mark(program->arena, i + 1)) ||
            has_failed_cast(program, &bindings->items[i], compiler_log))
            targets_report_mismatch(program, &bindings->items[i]);

    /* From ptxas, nvJitLink, lld and GNU ld. */
    static const char *const complaints[] = {
        "Unresolved extern function '", "Undefined reference to '",
        "undefined symbol: ", "undefined hidden symbol: ", "undefined reference to `"};
    string_list lines = {0};
    string_split(program->arena, compiler_log, "\n", &lines);
    const char *last_symbol = "";
    FOR_EACH(line, lines) {
        for (size_t i = 0; i < COUNT_OF(complaints); i++) {
            const char *found = strstr(*line, complaints[i]);
            if (found && !equals(found + strlen(complaints[i]), last_symbol))
                explain_missing(program, last_symbol = found + strlen(complaints[i]));
        }
    }
}
