#include "gcc/nvptx.h"

#include "directives/library.h"
#include "protocol/device_link.h"

#define LINKED_MARKER "// BEGIN GLOBAL FUNCTION DECL"
#define UNLINKED_MARKER "// BEGIN FUNCTION DECL"

static void note_uses(const struct table *table, const struct ptx_item *item)
{
    struct lexer lexer = lexer_start(table->arena, item->body ? item->body : item->start, "");
    for (struct token token; (token = ptx_next_symbol(&lexer)).start < item->end;) {
        struct device_symbol *used = symbols_find(table, token.start, token.length);
        if (used)
            used->is_used = true;
    }
}

struct ptx_module nvptx_read(struct image *image)
{
    struct ptx_module module = ptx_parse(image->program.arena, image->assembly);
    FOR_EACH(item, module.items) {
        if (item->kind != PTX_FUNCTION)
            continue;
        struct device_symbol *symbol = symbols_get(&image->table, item->name, strlen(item->name));
        symbol->is_defined |= item->body != NULL;
        symbol->is_global |= item->is_global;
        symbol->prototype = ptx_prototype(module.arena, item);
    }
    FOR_EACH(item, module.items)
        if (item->body ? !symbols_is_anchor(item->name) : item->kind == PTX_VARIABLE)
            note_uses(&image->table, item);
    return module;
}

/* Whether nvptx-ld should look for a function that the program declares. Where a bound routine has
 * no target, only libm can have a body for it. */
static bool is_for_linker(const struct image *image, const struct device_symbol *symbol)
{
    struct prototype unused;
    if (!symbol->routine ||
        !record_is_bound_anywhere(image->program.arena, symbol->routine, image_vendor(image)))
        return symbol->is_used;
    return symbol->is_used && !symbol->loses_body &&
           library_find_builtin(symbol->name, strlen(symbol->name), &unused);
}

/* A kernel, because the linker ignores what unused functions lack. */
static const char *guard(struct arena *arena, const Offload__Record *record)
{
    return arena_printf(arena,
                        "\n" UNLINKED_MARKER ": " DEVICE_LINK_GUARD
                        "\n.extern .func " DEVICE_LINK_GUARD ";\n"
                        "\n// BEGIN GLOBAL FUNCTION DEF: " DEVICE_LINK_GUARD "$caller\n"
                        ".visible .entry " DEVICE_LINK_GUARD
                        "$caller ()\n{\n%s\tcall " DEVICE_LINK_GUARD ";\n\tret;\n}\n",
                        record_comments(arena, record));
}

const char *nvptx_prepare(const struct image *image, struct ptx_module *module,
                          Offload__Record record)
{
    struct arena *arena = module->arena;
    FOR_EACH_ENTRY(entry, image->table)
    ((struct device_symbol *)entry->value)->is_used = false;
    FOR_EACH(item, module->items) {
        const struct device_symbol *symbol = image_symbol(image, item->name);
        if (symbols_is_anchor(item->name))
            item->replacement = "";
        else if (item->body && symbol && symbol->loses_body)
            item->replacement = arena_printf(arena, "%.*s{\n\ttrap;\n}",
                                             (int)(item->body - item->marker), item->marker);
        else if (item->body || item->kind == PTX_VARIABLE)
            note_uses(&image->table, item);
    }
    FOR_EACH(item, module->items)
        if (item->kind == PTX_FUNCTION && item->is_extern &&
            starts_with(item->marker, LINKED_MARKER) &&
            !is_for_linker(image, image_symbol(image, item->name)))
            item->replacement =
                arena_printf(arena, UNLINKED_MARKER "%.*s",
                             (int)(item->end - item->marker - strlen(LINKED_MARKER)),
                             item->marker + strlen(LINKED_MARKER));

    record.routines = image->routines.items;
    record.n_routines = image->routines.count;
    FOR_EACH(routine, image->routines) {
        const struct device_symbol *symbol = image_symbol(image, (*routine)->symbol);
        (*routine)->is_undefined =
            !symbol->is_defined && symbol->is_used && !is_for_linker(image, symbol);
    }
    return arena_printf(arena, "%s%s%s", module->preamble, ptx_write(module),
                        record.n_routines > 0 ? guard(arena, &record) : "");
}
