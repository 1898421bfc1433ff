#include "gcc/splice.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gcc/symbols.h"
#include "protocol/device_link.h"

#define CUDA_PREFIX "accd$"
#define THUNK_END "$accd_end"

/* Before it, GCC's warp instructions are ones that later GPUs lack. */
enum { FIRST_MERGEABLE_VERSION = 6, INLINE_SIZE_LIMIT = 64 << 10 };

/* What becomes of a routine's symbol. Thunks are also listed under all that they depend on. */
struct redirection {
    const char *name;
    size_t thunk_number;
    bool has_thunk;
};

static struct redirection *redirect(struct splice *splice, const char *from, struct redirection to)
{
    struct redirection *added = ARENA_NEW(splice->program.arena, struct redirection, 1);
    *added = to;
    return table_get(&splice->redirections, from)->value = added;
}

static const struct redirection *redirection_of(const struct splice *splice, const char *name,
                                                size_t length)
{
    const struct table_entry *entry = table_find(&splice->redirections, name, length);
    return entry ? entry->value : NULL;
}

/* A header's static routine has a symbol in each file, and they share a thunk. */
static struct redirection thunk_for(struct splice *splice, struct thunk thunk)
{
    struct arena *arena = splice->program.arena;
    const Offload__Routine *routine = thunk.routine;
    struct text key = {.arena = arena};
    text_printf(&key, "%s %s %s %s %d", routine->scope, routine->signature, thunk.choice->target,
                thunk.choice->cuda_name, thunk.choice->is_symbol);
    for (size_t i = 0; i < routine->n_layouts; i++)
        text_printf(&key, " %" PRIx64, routine->layouts[i]->hash);
    text_printf(&key, " %s %s", ptx_prototype_text(arena, &thunk.prototype),
                routine->is_fortran ? routine->symbol : "");
    for (size_t i = 0; i < routine->n_values; i++)
        text_printf(&key, " %u/%u", routine->values[i]->size, routine->values[i]->alignment);
    const struct redirection *known = redirection_of(splice, key.data, key.length);
    if (known)
        return *known;
    const size_t number = splice->thunks.list.count;
    PUSH(arena, splice->thunks.list, thunk);
    return *redirect(
        splice, key.data,
        (struct redirection){arena_printf(arena, CUDA_PREFIX "%zu$%s", number, routine->symbol),
                             .thunk_number = number, .has_thunk = true});
}

/* The driver calls a GPU sm_90, and it runs code for sm_90a too. */
static void refine_device(struct splice *splice)
{
    struct target *device = &splice->program.target;
    for (size_t i = 0; i < splice->record->n_routines; i++) {
        const Offload__Routine *routine = splice->record->routines[i];
        for (size_t j = 0; j < routine->n_choices; j++) {
            const struct target named = record_device(splice->program.arena, routine->choices[j]);
            if (equals(named.family, device->family) && !equals(named.arch, named.family) &&
                !ends_with(device->arch, "a"))
                *device = named;
        }
    }
}

static void plan_routine(struct splice *splice, const struct table *table,
                         const Offload__Routine *routine)
{
    struct program *program = &splice->program;
    const Offload__Choice *choice = record_choose(program->arena, routine, &program->target);
    const struct device_symbol *symbol =
        symbols_find(table, routine->symbol, strlen(routine->symbol));
    if (!*choice->target && routine->is_undefined && !splice->only_checks)
        program_error(program, record_place(routine),
                      "'%s' is not bound on %s, and has no body for the device", routine->name,
                      program->target.arch);
    if (!*choice->target || !symbol)
        return;
    if (*choice->symbol)
        redirect(splice, routine->symbol, (struct redirection){choice->symbol});
    else if (splice->module.version < FIRST_MERGEABLE_VERSION)
        record_refuse(program, routine, choice,
                      "GCC's PTX is too old to call CUDA code; link with "
                      "-foffload-options=nvptx-none=-mptx=6.3");
    else
        redirect(splice, routine->symbol,
                 thunk_for(splice, (struct thunk){routine, choice, symbol->prototype}));
}

bool splice_plan(struct splice *splice, const char *ptx)
{
    struct arena *arena = splice->program.arena;
    splice->module = ptx_parse(arena, ptx);
    splice->thunks = thunks_start();
    splice->redirections.arena = arena;
    if (!(splice->record = record_from_comments(arena, ptx))) {
        program_error(&splice->program, (struct place){"accd", 0},
                      "the program's bindings are damaged");
        return false;
    }
    refine_device(splice);
    struct table table = {.arena = arena};
    FOR_EACH(item, splice->module.items)
        if (item->kind == PTX_FUNCTION)
            symbols_get(&table, item->name, strlen(item->name))->prototype =
                ptx_prototype(arena, item);
    for (size_t i = 0; i < splice->record->n_routines; i++)
        plan_routine(splice, &table, splice->record->routines[i]);
    FOR_EACH(item, splice->module.items)
        if (starts_with(item->name, DEVICE_LINK_GUARD) ||
            (item->kind == PTX_FUNCTION && redirection_of(splice, item->name, strlen(item->name))))
            item->replacement = "";
    return splice->program.errors == 0;
}

/* A part of NVRTC's PTX, with names that GCC's cannot have, and without line information, whose
 * file numbers would be GCC's too. */
static const char *adopt(struct arena *arena, const struct table *own, const char *start,
                         const char *end)
{
    struct text renamed = {.arena = arena};
    struct lexer lexer = lexer_start(arena, start, "");
    for (struct token token; (token = ptx_next_symbol(&lexer)).start < end;) {
        if (!table_find(own, token.start, token.length))
            continue;
        text_printf(&renamed, "%.*s" CUDA_PREFIX, (int)(token.start - start), start);
        start = token.start;
    }
    text_printf(&renamed, "%.*s\n", (int)(end - start), start);
    return string_replace(arena, renamed.data, "\t.loc\t", "\t// ");
}

bool splice_add_cuda(struct splice *splice, const char *ptx)
{
    struct arena *arena = splice->program.arena;
    const struct ptx_module cuda = ptx_parse(arena, ptx);
    struct table own = {.arena = arena};
    struct table external = {.arena = arena};
    FOR_EACH(item, cuda.items)
        if (item->kind != PTX_DEBUG)
            table_get(item->is_extern ? &external : &own, item->name);
    struct text items = {.arena = arena};
    splice->thunk_bodies = ARENA_NEW(arena, const char *, splice->thunks.list.count);
    FOR_EACH(item, cuda.items) {
        const size_t number = starts_with(item->name, THUNK_KERNEL) && item->body
                                  ? strtoul(item->name + strlen(THUNK_KERNEL), NULL, 10)
                                  : SIZE_MAX;
        if (item->kind == PTX_KERNEL && number < splice->thunks.list.count)
            splice->thunk_bodies[number] =
                arena_printf(arena, "{\n%s" THUNK_END ":\n}\n",
                             string_replace(arena, adopt(arena, &own, item->body, item->end),
                                            "\tret;", "\tbra " THUNK_END ";"));
        else if (item->kind == PTX_FUNCTION || item->kind == PTX_VARIABLE)
            text_puts(&items, adopt(arena, &own, item->start, item->end));
    }
    /* One declaration will do, and this one comes first. */
    FOR_EACH(item, splice->module.items)
        if (item->is_extern && table_has(&external, item->name))
            item->replacement = "";
    splice->cuda_preamble = string_replace(arena, cuda.preamble, ", debug", "");
    splice->cuda_items = text_string(&items);
    for (size_t i = 0; i < splice->thunks.list.count; i++)
        if (!splice->thunk_bodies[i])
            record_refuse(&splice->program, splice->thunks.list.items[i].routine,
                          splice->thunks.list.items[i].choice,
                          "an option for NVRTC has changed its output");
    return splice->program.errors == 0;
}

static void declare_registers(struct text *out, const struct ptx_prototype *prototype)
{
    if (prototype->result)
        text_printf(out, ".reg .%s %%" THUNK_OUTPUT ";\n", prototype->result);
    for (size_t i = 0; i < prototype->parameters.count; i++)
        text_printf(out, ".reg .%s %%" THUNK_INPUT "%zu;\n", prototype->parameters.items[i], i);
}

/* For calls through pointers, and thunks that are not inlined. */
static void write_function(const struct splice *splice, size_t number, struct text *out)
{
    const struct thunk *thunk = &splice->thunks.list.items[number];
    const struct ptx_prototype *prototype = &thunk->prototype;
    text_puts(out, ".func ");
    if (prototype->result)
        text_printf(out, "(.param .%s %%result) ", prototype->result);
    text_printf(
        out, "%s (",
        redirection_of(splice, thunk->routine->symbol, strlen(thunk->routine->symbol))->name);
    for (size_t i = 0; i < prototype->parameters.count; i++)
        text_printf(out, "%s.param .%s %%argument%zu", i > 0 ? ", " : "",
                    prototype->parameters.items[i], i);
    text_puts(out, ")\n{\n");
    declare_registers(out, prototype);
    for (size_t i = 0; i < prototype->parameters.count; i++)
        text_printf(out, "ld.param.%s %%" THUNK_INPUT "%zu, [%%argument%zu];\n",
                    prototype->parameters.items[i], i, i);
    text_puts(out, splice->thunk_bodies[number]);
    if (prototype->result)
        text_printf(out, "st.param.%s [%%result], %%" THUNK_OUTPUT ";\n", prototype->result);
    text_puts(out, "ret;\n}\n");
}

/* One line of the block in which GCC sets up a call. Returns false if it is not as expected. */
static bool inline_line(const struct ptx_prototype *prototype, const char *body, const char *line,
                        struct text *out)
{
    const char *packed =
        string_replace(out->arena, string_replace(out->arena, line, " ", ""), "\t", "");
    char type[8];
    char number[8];
    char operand[64];
    if (sscanf(packed, "st.param.%7[a-z0-9][%%out_arg%7[0-9]],%63[^;]", type, number, operand) ==
        3) {
        const size_t index = strtoul(number, NULL, 10) - 1;
        text_printf(out, "mov.%s %%" THUNK_INPUT "%zu, %s;\n", type, index, operand);
        return index < prototype->parameters.count &&
               equals(type, prototype->parameters.items[index]);
    }
    if (sscanf(packed, "ld.param.%7[a-z0-9]%63[^,]", type, operand) == 2) {
        text_printf(out, "mov.%s %s, %%" THUNK_OUTPUT ";\n", type, operand);
        return prototype->result && equals(type, prototype->result);
    }
    if (starts_with(packed, "call"))
        text_puts(out, body);
    else if (!starts_with(packed, ".param."))
        text_printf(out, "%s\n", line);
    return starts_with_any(packed, STRINGS("call", ".param.", ".loc", "//", "trap;", "exit;")) ||
           !*packed;
}

/* What replaces the inside of a call's block, or NULL to leave it a call. Each copy of a thunk
 * would have shared memory of its own. */
static const char *inline_call(const struct splice *splice, size_t number, const char *block)
{
    struct arena *arena = splice->program.arena;
    const struct ptx_prototype *prototype = &splice->thunks.list.items[number].prototype;
    const char *body = splice->thunk_bodies[number];
    if (strlen(body) > INLINE_SIZE_LIMIT || strstr(body, "\t.shared ") || !strstr(block, "call") ||
        strchr(block, '{'))
        return NULL;
    struct text out = {.arena = arena};
    string_list lines = {0};
    string_split(arena, block, "\n", &lines);
    text_puts(&out, "\n");
    declare_registers(&out, prototype);
    FOR_EACH(line, lines)
        if (!inline_line(prototype, body, *line, &out))
            return NULL;
    return out.data;
}

static bool is_called(const char *text, const char *name)
{
    const char *line = memrchr(text, '\n', (size_t)(name - text));
    return line && starts_with(line + 1 + strspn(line + 1, " \t"), "call");
}

static void write_redirected(const struct splice *splice, const char *text, struct text *out)
{
    struct lexer lexer = lexer_start(out->arena, text, "");
    const char *copied = text;
    for (struct token token; (token = ptx_next_symbol(&lexer)).kind != TOKEN_END;) {
        const struct redirection *to = redirection_of(splice, token.start, token.length);
        if (!to || token.start < copied)
            continue;
        const char *open = to->has_thunk && is_called(text, token.start)
                               ? memrchr(copied, '{', (size_t)(token.start - copied))
                               : NULL;
        const char *close = open ? strchr(open, '}') : NULL;
        const char *inlined =
            close && close > token.start
                ? inline_call(splice, to->thunk_number,
                              arena_copy(out->arena, open + 1, (size_t)(close - open - 1)))
                : NULL;
        text_add(out, copied, (size_t)((inlined ? open + 1 : token.start) - copied));
        text_puts(out, inlined ? inlined : to->name);
        copied = inlined ? close : token.start + token.length;
    }
    text_puts(out, copied);
}

const char *splice_write(const struct splice *splice)
{
    struct text out = {.arena = splice->program.arena};
    if (splice->thunks.list.count > 0)
        text_printf(&out, "%s\n%s", splice->cuda_preamble, splice->cuda_items);
    else
        text_puts(&out, splice->module.preamble);
    for (size_t i = 0; i < splice->thunks.list.count; i++)
        write_function(splice, i, &out);
    write_redirected(splice, ptx_write(&splice->module), &out);
    return out.data;
}

const char *splice_write_cuda(const struct splice *splice)
{
    struct text out = {.arena = splice->program.arena};
    text_printf(&out, "%s\n%s", splice->cuda_preamble, splice->cuda_items);
    for (size_t i = 0; i < splice->thunks.list.count; i++) {
        text_printf(&out, ".visible .entry " THUNK_KERNEL "%zu ()\n{\n", i);
        declare_registers(&out, &splice->thunks.list.items[i].prototype);
        text_printf(&out, "%sret;\n}\n", splice->thunk_bodies[i]);
    }
    return out.data;
}
