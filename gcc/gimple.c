#include "gcc/gimple.h"

#include "directives/signature.h"

/* The attribute has a pair for gangs, workers and vectors. A 1 in front marks those in use. */
static enum level level_in(const char *attributes)
{
    const char *at = strstr(attributes, "oacc function (");
    enum level level = LEVEL_GANG;
    for (at = at ? strchr(at, '(') + 1 : NULL; at && level > LEVEL_SEQ && *at != '1'; level--)
        at = strstr(at, ", ") ? strstr(at, ", ") + 2 : NULL;
    return at ? level : LEVEL_SEQ;
}

/* `head` is as in "double f (float & restrict x, int n)". */
static string_list types_in(struct arena *arena, const char *head)
{
    for (const char *kind; (kind = strstr(head, "(kind="));)
        head = arena_printf(arena, "%.*s_%.*s%s", (int)(kind - head), head,
                            (int)strcspn(kind + 6, ")"), kind + 6,
                            strchrnul(kind, ')') + (strchr(kind, ')') != NULL));
    string_list types = signature_split(arena, string_replace(arena, head, " (", "("));
    FOR_EACH(type, types)
        if (strrchr(*type, ' '))
            *type = arena_copy(arena, *type, (size_t)(strrchr(*type, ' ') - *type));
    return types;
}

/* A function starts ";; Function name (symbol, funcdef_no=", and its head is the line before "{".
 */
void gimple_read_dump(struct table *symbols, const char *dump)
{
    struct arena *arena = symbols->arena;
    for (const char *start = dump, *end;
         (start = strstr(start, ";; Function ")) && (end = strstr(start, "\n{\n")); start = end) {
        const char *text = arena_copy(arena, start, (size_t)(end - start));
        const char *name_end = strstr(text, ", funcdef_no=");
        const char *name = name_end ? memrchr(text, '(', (size_t)(name_end - text)) : NULL;
        if (!name || !strchr(name, '\n'))
            continue;
        name += name[1] == '*' ? 2 : 1;
        struct device_symbol *symbol = symbols_get(symbols, name, (size_t)(name_end - name));
        symbol->level = level_in(text);
        symbol->has_noipa = strstr(name_end, "noipa") != NULL;
        symbol->types = types_in(arena, strrchr(text, '\n') + 1);
    }
}

/* The first of these that any word of a type has is all that matters of its words. */
static const char *const scalars[][2] = {
    {"float", "float real_4"},
    {"double", "double real_8"},
    {"char", "char bool _Bool int8_t uint8_t integer_1 logical_1 character_1"},
    {"short", "short int16_t uint16_t integer_2 logical_2"},
    {"long", "long size_t ptrdiff_t int64_t uint64_t integer_8 logical_8"},
    {"int", "int unsigned int32_t uint32_t integer_4 logical_4"}};

/* As in "float 2" for a pointer to a pointer to float, or to an array of them. */
static const char *essence(struct arena *arena, const char *type)
{
    struct text plain = {.arena = arena};
    unsigned addresses = 0;
    int depth = 0;
    for (const char *c = type; *c; c++) {
        depth += *c == '[' || *c == '<';
        addresses += depth == 0 && strchr("*&", *c);
        text_add(&plain, depth > 0 ? " " : c, 1);
        depth -= *c == ']' || *c == '>';
    }
    string_list all = {0};
    string_list words = {0};
    string_split(arena, text_string(&plain), " *&()", &all);
    FOR_EACH(word, all)
        if (!is_one_of(*word, "const volatile restrict struct union enum signed"))
            PUSH(arena, words, unqualified(*word));
    const bool is_plain =
        !strstr(type, "omplex") && !strstr(type, "long double") && !strstr(type, ")(");
    for (size_t i = 0; i < COUNT_OF(scalars) && is_plain; i++)
        FOR_EACH(word, words)
            if (is_one_of(*word, scalars[i][1]))
                return arena_printf(arena, "%s %u", scalars[i][0], addresses);
    return arena_printf(arena, "%s %u", string_join(arena, &words, " "), addresses);
}

bool gimple_types_agree(struct arena *arena, const char *a, const char *b)
{
    return equals(essence(arena, a), essence(arena, b));
}
