#include "gcc/constructs.h"

#define DEVICE_SPECIFIC_CLAUSES                                                                   \
    "async wait num_gangs num_workers vector_length collapse gang worker vector seq independent " \
    "auto tile"

/* The words of the directive's name count as clauses too. */
struct clause {
    const char *name;
    const char *text;
    size_t group; /* 0 before the first device_type */
};

struct construct {
    struct arena *arena;
    VECTOR(struct clause) clauses;
    struct text device_types; /* those clauses alone, in order */
    struct routine_directive parsed;
};

static struct construct split(struct arena *arena, const char *directive)
{
    struct construct construct = {arena, .device_types = {arena}};
    struct lexer lexer = lexer_start(arena, directive, "");
    size_t group = 0;
    for (struct token name = lexer_next(&lexer), next; name.kind != TOKEN_END; name = next) {
        const char *end = lexer.at;
        next = lexer_next(&lexer);
        for (int depth = 0; next.kind != TOKEN_END && (depth > 0 || token_is(&next, "("));
             next = lexer_next(&lexer)) {
            depth += token_is(&next, "(") - token_is(&next, ")");
            end = lexer.at;
        }
        const char *text = arena_copy(arena, name.start, (size_t)(end - name.start));
        if (token_in(&name, "device_type dtype")) {
            text_printf(&construct.device_types, "%s ", text);
            group++;
        } else if (!token_is(&name, ",")) {
            PUSH(arena, construct.clauses, (struct clause){token_text(arena, &name), text, group});
        }
    }
    return construct;
}

static const char *text_for(const struct construct *construct, const struct target *device)
{
    const bool *applies = selection_find_groups(construct->arena, &construct->parsed, device);
    string_list chosen = {0};
    FOR_EACH(clause, construct->clauses) {
        bool is_replaced = false;
        FOR_EACH(other, construct->clauses)
            is_replaced |= applies[other->group] && equals(other->name, clause->name);
        if (clause->group > 0 ? applies[clause->group] : !is_replaced)
            PUSH(construct->arena, chosen, clause->text);
    }
    return string_join(construct->arena, &chosen, " ");
}

static const char *choose(const struct construct *construct, struct vendor_set vendors,
                          const char **ret)
{
    FOR_EACH(clause, construct->clauses)
        if (clause->group > 0 && !is_one_of(clause->name, DEVICE_SPECIFIC_CLAUSES))
            return arena_printf(construct->arena, "'%s' may not follow 'device_type'",
                                clause->name);
    device_list devices = {0};
    selection_add_devices(construct->arena, &construct->parsed, &devices);
    const struct target *first = NULL;
    FOR_EACH(device, devices) {
        if (!vendors.has[device->vendor])
            continue;
        const char *text = text_for(construct, device);
        if (first && !equals(text, *ret))
            return arena_printf(
                construct->arena,
                "GCC compiles this directive once for all GPUs, but %s and %s get different "
                "clauses; %s",
                first->arch, device->arch,
                first->vendor == device->vendor
                    ? "name vendors rather than architectures"
                    : "choose one with -foffload=nvptx-none or -foffload=amdgcn-amdhsa");
        first = first ? first : device;
        *ret = text;
    }
    return NULL;
}

const char *constructs_rewrite(struct rewriting *rewriting, struct place place,
                               const char *directive)
{
    struct arena *arena = rewriting->program.arena;
    if (!strstr(directive, "type"))
        return NULL;
    struct construct construct = split(arena, directive);
    if (construct.device_types.length == 0 || construct.clauses.count == 0 ||
        !starts_with_any(construct.clauses.items[0].name,
                         STRINGS("parallel", "kernels", "serial", "loop", "update")))
        return NULL;
    const char *chosen = NULL;
    const char *problem =
        clauses_parse_routine(arena, construct.device_types.data, &construct.parsed);
    if (!problem && !(problem = choose(&construct, rewriting->vendors, &chosen)))
        return chosen;
    program_error(&rewriting->program, place, "%s", problem);
    return NULL;
}
