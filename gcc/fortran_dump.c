#include "gcc/fortran_dump.h"

#include <stdlib.h>

#include "directives/signature.h"

/* A class is compared by its size and its first scalars. */
enum { SCALAR_LIMIT = 128 };
/* Types can contain each other in a way that doubles the components at each step. */
enum { NESTING_LIMIT = 32, COMPONENT_LIMIT = 20000 };

static const char *after(const char *line, const char *label)
{
    return starts_with(line, label) ? line + strlen(label) + strspn(line + strlen(label), " ")
                                    : NULL;
}

static const char *quoted_after(struct arena *arena, const char *line, const char *label)
{
    const char *at = strstr(line, label);
    return at ? arena_copy(arena, at + strlen(label), strcspn(at + strlen(label), "'")) : NULL;
}

static void read_detail(struct arena *arena, struct fortran_symbol *symbol, const char *line)
{
    const char *value;
    if ((value = after(line, "type spec :")))
        symbol->type = value;
    else if ((value = after(line, "attributes:")))
        symbol->attributes = value;
    else if ((value = after(line, "Array spec:")))
        symbol->array = value;
    else if ((value = after(line, "result:")))
        symbol->result = value;
    else if ((value = after(line, "Formal arglist:")))
        string_split(arena, value, " ", &symbol->arguments);
    else if (after(line, "Generic interfaces:"))
        symbol->is_generic = true;
    else if (*line == '(')
        PUSH(arena, symbol->components, line);
}

struct fortran_dump fortran_dump_read(struct arena *arena, const char *text)
{
    struct fortran_dump dump = {arena};
    string_list lines = {0};
    string_split(arena, text, "\n", &lines);
    struct fortran_space *space = NULL;
    struct fortran_symbol *symbol = NULL;
    bool is_in_code = true;
    FOR_EACH(each, lines) {
        const size_t indentation = strspn(*each, " ");
        const char *line = *each + indentation;
        const char *name = after(line, "procedure name =");
        if (name) {
            const struct fortran_space *parent = space;
            while (parent && parent->indentation >= indentation)
                parent = parent->parent;
            space = ARENA_NEW(arena, struct fortran_space, 1);
            *space = (struct fortran_space){name, parent, indentation};
            PUSH(arena, dump.spaces, space);
        }
        is_in_code = !name && (is_in_code || starts_with(line, "code:"));
        if (is_in_code || name || starts_with(line, "symtree:"))
            symbol = NULL;
        if (symbol)
            read_detail(arena, symbol, line);
        if (is_in_code || !starts_with(line, "symtree:") || strstr(line, " from namespace ") ||
            !strstr(line, "symbol: '"))
            continue;
        symbol = ARENA_NEW(arena, struct fortran_symbol, 1);
        *symbol = (struct fortran_symbol){quoted_after(arena, line, "'"),
                                          quoted_after(arena, line, "symbol: '"),
                                          quoted_after(arena, line, "binding_label: '"),
                                          "",
                                          "",
                                          "",
                                          .space = space};
        PUSH(arena, space->symbols, symbol);
    }
    return dump;
}

const struct fortran_space *fortran_dump_space(const struct fortran_dump *dump,
                                               const struct fortran_space *parent, const char *name)
{
    FOR_EACH(space, dump->spaces)
        if ((*space)->parent == parent && equals((*space)->name, name))
            return *space;
    return NULL;
}

const struct fortran_symbol *fortran_dump_look_up(const struct fortran_space *space,
                                                  const char *name)
{
    for (; space; space = space->parent)
        FOR_EACH(symbol, space->symbols)
            if (equals((*symbol)->local_name, name))
                return *symbol;
    return NULL;
}

bool fortran_symbol_is(const struct fortran_symbol *symbol, const char *attribute)
{
    for (const char *at = symbol->attributes; (at = strstr(at, attribute)); at++)
        if (at > symbol->attributes && strchr("( ", at[-1]) && strchr("() ", at[strlen(attribute)]))
            return true;
    return false;
}

/* A variable as C would lay it out. */
struct layout {
    struct arena *arena;
    const struct fortran_space *space;
    size_t components; /* visited so far, for the whole variable */
    string_list scalars;
    uint64_t size, alignment;
    const char *spelling;
    bool is_derived;
};

static void align(struct layout *layout, uint64_t alignment)
{
    layout->size = (layout->size + alignment - 1) & -alignment;
    layout->alignment = alignment > layout->alignment ? alignment : layout->alignment;
}

static void add_copies(struct layout *to, const struct layout *element, uint64_t count)
{
    align(to, element->alignment);
    to->size += element->size * count;
    for (uint64_t i = 0;
         i < count && to->scalars.count < SCALAR_LIMIT && element->scalars.count > 0; i++)
        FOR_EACH(scalar, element->scalars)
            if (to->scalars.count < SCALAR_LIMIT)
                PUSH(to->arena, to->scalars, *scalar);
}

static bool add_scalars(struct layout *layout, const char *type, uint64_t size, uint64_t count)
{
    if (type)
        add_copies(layout, &(struct layout){.scalars = {&type, 1}, .size = size, .alignment = size},
                   count);
    layout->spelling = type;
    return type != NULL;
}

/* A component ends as in "DIMENSION (2 [0] AS_EXPLICIT 1 3 0 7 )". */
static uint64_t count_elements(struct arena *arena, const char *component)
{
    const char *bounds = strstr(component, "AS_EXPLICIT");
    string_list numbers = {0};
    if (bounds)
        string_split(arena, arena_copy(arena, bounds, strcspn(bounds, ")")), " ", &numbers);
    uint64_t count = 1;
    for (size_t i = 1; i + 1 < numbers.count; i += 2) {
        const long long lower = strtoll(numbers.items[i], NULL, 10);
        const long long upper = strtoll(numbers.items[i + 1], NULL, 10);
        count *= upper >= lower ? (uint64_t)upper - (uint64_t)lower + 1 : 0;
    }
    return count;
}

static bool lay_out(struct layout *layout, const char *type, int depth);

static const struct fortran_symbol *find_type(const struct fortran_space *space, const char *name)
{
    for (; space; space = space->parent)
        FOR_EACH(symbol, space->symbols)
            if (equals((*symbol)->name, name) && fortran_symbol_is(*symbol, "DERIVED"))
                return *symbol;
    return NULL;
}

static bool lay_out_derived(struct layout *layout, const char *name, int depth)
{
    if (is_one_of(name, "c_ptr c_funptr"))
        return add_scalars(layout, "void *", sizeof(void *), 1);
    const struct fortran_symbol *type = find_type(layout->space, name);
    layout->is_derived = true;
    layout->spelling = arena_printf(layout->arena, "struct %s", name);
    if (!type || type->components.count == 0 || depth > NESTING_LIMIT)
        return false;
    FOR_EACH(component, type->components) {
        struct layout element = {layout->arena, layout->space, layout->components + 1};
        if (element.components > COMPONENT_LIMIT || strstr(*component, " POINTER") ||
            strstr(*component, " ALLOCATABLE") || !strchr(*component, ' ') ||
            !lay_out(&element, strchr(*component, ' ') + 1, depth + 1))
            return false;
        layout->components = element.components;
        add_copies(layout, &element, count_elements(layout->arena, *component));
    }
    align(layout, layout->alignment);
    return true;
}

/* `type` is as in "(REAL 8)", "(CHARACTER 10 1)" or "(DERIVED name)". */
static bool lay_out(struct layout *layout, const char *type, int depth)
{
    static const char *const integers[] = {[1] = "char", [2] = "short", [4] = "int", [8] = "long"};
    static const char *const reals[COUNT_OF(integers)] = {[4] = "float", [8] = "double"};
    const char *detail = type + strcspn(type, " ");
    detail += *detail == ' ';
    const uint64_t number = strtoull(detail, NULL, 10);
    const uint64_t kind = number < COUNT_OF(integers) ? number : 0;
    if (starts_with(type, "(DERIVED "))
        return lay_out_derived(layout, arena_copy(layout->arena, detail, strcspn(detail, " )")),
                               depth);
    if (starts_with_any(type, STRINGS("(INTEGER ", "(LOGICAL ")))
        return add_scalars(layout, integers[kind], kind, 1);
    if (starts_with(type, "(CHARACTER "))
        return number > 0 && starts_with(detail + strcspn(detail, " "), " 1") &&
               add_scalars(layout, "char", 1, number);
    layout->is_derived = starts_with(type, "(COMPLEX ");
    if (!(layout->is_derived || starts_with(type, "(REAL ")) ||
        !add_scalars(layout, reals[kind], kind, layout->is_derived ? 2 : 1))
        return false;
    if (layout->is_derived)
        layout->spelling = arena_printf(layout->arena, "complex %s", layout->spelling);
    return true;
}

struct description {
    struct arena *arena;
    const struct fortran_space *space;
    bool has_c_binding;
    string_list types;
    bool has_hidden_words; /* the types then do not say how it is called */
    const char *obstacle;
};

static Offload__Value *describe(struct description *description,
                                const struct fortran_symbol *variable, bool is_result)
{
    struct arena *arena = description->arena;
    Offload__Value *value = record_new_value(arena);
    struct layout layout = {arena, description->space};
    const bool is_array = fortran_symbol_is(variable, "DIMENSION");
    const bool is_optional = fortran_symbol_is(variable, "OPTIONAL");
    value->by_reference = !is_result && !fortran_symbol_is(variable, "VALUE");
    value->needs_address = is_array || is_optional || strstr(variable->attributes, "OUT)");
    const bool has_descriptor = fortran_symbol_is(variable, "POINTER") ||
                                fortran_symbol_is(variable, "ALLOCATABLE") ||
                                (is_array && !strstr(variable->array, "AS_EXPLICIT") &&
                                 !strstr(variable->array, "AS_ASSUMED_SIZE"));
    const bool has_hidden_words =
        (starts_with(variable->type, "(CHARACTER") && !description->has_c_binding) ||
        (is_result ? is_array : is_optional && !value->by_reference);
    const bool is_procedure = !is_result && fortran_symbol_is(variable, "PROCEDURE");
    const bool is_known = lay_out(&layout, variable->type, 0) && !is_procedure && layout.size > 0 &&
                          layout.size <= UINT32_MAX;
    const bool is_split =
        starts_with(variable->type, "(COMPLEX") && !is_result && !value->by_reference;
    if (has_descriptor || has_hidden_words || !is_known || is_split)
        description->obstacle = arena_printf(
            arena,
            "no routine of the program has that name, and CUDA code cannot take '%s', which %s",
            variable->name,
            has_descriptor
                ? "gfortran passes with a descriptor; give it an explicit shape or an assumed size"
            : has_hidden_words || is_split ? "gfortran passes in several parts"
                                           : "has a type that C does not have");
    description->has_hidden_words |= has_hidden_words;
    PUSH(arena, description->types,
         arena_printf(arena, "%s%s", is_known && !has_descriptor ? layout.spelling : "unknown",
                      value->by_reference ? " *" : ""));
    value->size = (uint32_t)layout.size;
    value->alignment = (uint32_t)layout.alignment;
    value->is_derived = layout.is_derived;
    value->scalars = (char **)layout.scalars.items;
    value->n_scalars = layout.scalars.count;
    return value;
}

void fortran_dump_describe(struct arena *arena, const struct fortran_space *procedure,
                           bool has_c_binding, Offload__Routine *routine)
{
    const struct fortran_symbol *own = fortran_dump_look_up(procedure, procedure->name);
    if (!own)
        return;
    struct description description = {arena, procedure, has_c_binding, .obstacle = ""};
    VECTOR(Offload__Value *) values = {0};
    const struct fortran_symbol *result =
        own->result ? fortran_dump_look_up(procedure, own->result) : NULL;
    PUSH(arena, values, result ? describe(&description, result, true) : record_new_value(arena));
    if (!result)
        PUSH(arena, description.types, "void");
    FOR_EACH(name, own->arguments) {
        const struct fortran_symbol *argument = fortran_dump_look_up(procedure, *name);
        if (!argument)
            return;
        PUSH(arena, values, describe(&description, argument, false));
    }
    routine->values = values.items;
    routine->n_values = values.count;
    routine->obstacle = (char *)description.obstacle;
    routine->signature =
        (char *)(description.has_hidden_words ? "" : signature_join(arena, &description.types));
}
