#include "gcc/symbols.h"

#include <ctype.h>

#include "directives/signature.h"

struct device_symbol *symbols_find(const struct symbol_table *table, const char *name,
                                   size_t length)
{
    struct device_symbol *symbol;
    HASH_FIND(hh, table->symbols, name, length, symbol);
    return symbol;
}

struct device_symbol *symbols_get(struct symbol_table *table, const char *name, size_t length)
{
    struct device_symbol *symbol = symbols_find(table, name, length);
    if (symbol)
        return symbol;
    symbol = ARENA_NEW(table->arena, struct device_symbol, 1);
    symbol->name = arena_copy(table->arena, name, length);
    HASH_ADD_KEYPTR(hh, table->symbols, symbol->name, length, symbol);
    return symbol;
}

void symbols_release(struct symbol_table *table)
{
    HASH_CLEAR(hh, table->symbols);
}

bool symbols_is_anchor(const char *name)
{
    return strstr(name, RECORD_ANCHOR) != NULL;
}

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
void symbols_read_dump(struct symbol_table *table, const char *dump)
{
    struct arena *arena = table->arena;
    for (const char *start = dump, *end;
         (start = strstr(start, ";; Function ")) && (end = strstr(start, "\n{\n")); start = end) {
        const char *text = arena_copy(arena, start, (size_t)(end - start));
        const char *name_end = strstr(text, ", funcdef_no=");
        const char *name = name_end ? memrchr(text, '(', (size_t)(name_end - text)) : NULL;
        if (!name || !strchr(name, '\n'))
            continue;
        name += name[1] == '*' ? 2 : 1;
        struct device_symbol *symbol = symbols_get(table, name, (size_t)(name_end - name));
        symbol->level = level_in(text);
        symbol->has_noipa = strstr(name_end, "noipa") != NULL;
        symbol->types = types_in(arena, strrchr(text, '\n') + 1);
    }
}

struct type_class {
    bool is_address;
    const char *base; /* NULL if it is not known */
};

static struct type_class classify(struct arena *arena, const char *type)
{
    static const char *const bases[][2] = {
        {"float", "float real_4"},
        {"double", "double real_8"},
        {"char", "char bool _Bool integer_1 logical_1 character_1"},
        {"short", "short integer_2 logical_2"},
        {"long", "long integer_8 logical_8"},
        {"int", "int unsigned integer_4 logical_4"},
        {"struct", "struct union"}};
    struct type_class class = {strpbrk(type, "*&") != NULL, equals(type, "void") ? type : NULL};
    string_list words = {0};
    string_split(arena, arena_copy(arena, type, strcspn(type, "<[(")), " *&", &words);
    for (size_t i = 0; i < COUNT_OF(bases) && !class.base; i++)
        FOR_EACH(word, words)
            class.base = is_one_of(*word, bases[i][1]) ? bases[i][0] : class.base;
    return class;
}

bool symbols_types_may_agree(struct arena *arena, const char *a, const char *b)
{
    const struct type_class one = classify(arena, a);
    const struct type_class other = classify(arena, b);
    if (one.is_address != other.is_address)
        return !(one.is_address ? other.base : one.base);
    return !one.base || !other.base || equals(one.base, other.base);
}
