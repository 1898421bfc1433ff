#include "wrapper/rules.h"

struct rules rules_redirect(struct command *command, const char *source, const char *output)
{
    if (!command_has(command, "-M -MM -MD -MMD"))
        return (struct rules){0};
    struct rules rules = {output, source, command_has(command, "-MP"),
                          spool_of_string(command->arena, "")};
    FOR_EACH(argument, command->arguments)
        if (argument->option && is_one_of(argument->option, "-MD -MMD -MF"))
            rules.path = argument->value;
    command_add(command, "-MF", rules.draft.path);
    const char *name = basename(source);
    const char *extension = strrchr(name, '.') ? strrchr(name, '.') : strchr(name, '\0');
    if (!command_has(command, "-MT -MQ"))
        command_add(command, "-MQ",
                    arena_printf(command->arena, "%.*s.o", (int)(extension - name), name));
    return rules;
}

static const char *quoted(struct arena *arena, const char *path)
{
    return string_replace(arena,
                          string_replace(arena, string_replace(arena, path, "$", "$$"), " ", "\\ "),
                          "#", "\\#");
}

void rules_write(struct arena *arena, const struct rules *rules, const char *stand_in,
                 const string_list *also_read)
{
    if (!rules->path)
        return;
    const char *draft = string_replace(arena, spool_read(arena, rules->draft).data, stand_in,
                                       quoted(arena, rules->source));
    const char *first_end = draft;
    while (*(first_end = strchrnul(first_end + (*first_end != '\0'), '\n')) &&
           first_end[-1] == '\\')
        continue;
    struct text out = {.arena = arena};
    text_add(&out, draft, (size_t)(first_end - draft));
    FOR_EACH(path, *also_read)
        text_printf(&out, " \\\n %s", quoted(arena, *path));
    text_puts(&out, first_end);
    FOR_EACH(path, *also_read)
        if (rules->has_empty_rules)
            text_printf(&out, "%s:\n", quoted(arena, *path));
    spool_write_file(rules->path, out.data);
}
