#include "gcc/gcn.h"

#include <ctype.h>

static const char *next_line(const char *line)
{
    line = strchrnul(line, '\n');
    return line + (*line == '\n');
}

/* The operand of a directive such as "\t.size\t", or NULL if the line is something else. */
static const char *operand_of(const char *line, const char *directive, size_t *ret_length)
{
    if (!starts_with(line, directive))
        return NULL;
    line += strlen(directive);
    *ret_length = strcspn(line, ", \n");
    return line;
}

static void note_use(struct image *image, const char *line)
{
    size_t length;
    const char *name = operand_of(line, "\t.8byte\t", &length);
    const char *end = memchr(line, '@', strcspn(line, "\n"));
    if (end && starts_with(line, "\ts_")) {
        for (name = end; !isspace((unsigned char)name[-1]);)
            name--;
        length = (size_t)(end - name);
    }
    if (name)
        symbols_get(&image->table, name, length)->is_used = true;
}

void gcn_read(struct image *image)
{
    const char *processor = strstr(image->assembly, "-gfx");
    if (processor)
        target_parse(
            image->program.arena,
            arena_copy(image->program.arena, processor + 1, strcspn(processor + 1, ":+\"")),
            &image->program.target);
    bool is_in_anchor = false;
    size_t length;
    for (const char *line = image->assembly, *name; *line; line = next_line(line)) {
        if ((name = operand_of(line, "\t.globl\t", &length)) ||
            (name = operand_of(line, "\t.weak\t", &length))) {
            symbols_get(&image->table, name, length)->is_global = true;
        } else if ((name = operand_of(line, "\t.type\t", &length))) {
            struct device_symbol *symbol = symbols_get(&image->table, name, length);
            symbol->is_defined = starts_with(name + length, ",@function");
            is_in_anchor = symbols_is_anchor(symbol->name);
        } else if (!is_in_anchor) {
            note_use(image, line);
        }
    }
}

static const char *target_of(const struct image *image, const struct device_symbol *symbol)
{
    const Offload__Choice *choice =
        symbol->routine
            ? record_choose(image->program.arena, symbol->routine, &image->program.target)
            : NULL;

    return choice && *choice->target && symbols_is_needed(symbol) ? choice->symbol : NULL;
}

const char *gcn_bind(const struct image *image)
{
    struct text out = {.arena = image->program.arena};
    const struct device_symbol *emptied = NULL;
    for (const char *line = image->assembly; *line; line = next_line(line)) {
        size_t length = strcspn(line, ":\n");
        const struct device_symbol *label =
            line[length] == ':' ? symbols_find(&image->table, line, length) : NULL;
        const bool starts =
            label && label->is_defined && (label->loses_body || target_of(image, label));
        const bool ends = emptied && operand_of(line, "\t.size\t", &length);
        emptied = starts ? label : ends ? NULL : emptied;
        /* Debug information refers to the labels inside. */
        const bool is_instruction = line[0] == '\t' && line[1] != '.';
        if (!(starts && target_of(image, label)) && !ends && !(emptied && is_instruction))
            text_add(&out, line, (size_t)(next_line(line) - line));
    }
    FOR_EACH(routine, image->routines) {
        const char *target = target_of(image, image_symbol(image, (*routine)->symbol));
        if (target)
            text_printf(&out, "\t.set\t%s, %s\n", (*routine)->symbol, target);
    }
    return text_string(&out);
}
