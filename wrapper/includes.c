#include "wrapper/includes.h"

#include <stdlib.h>

#include "base/files.h"

/* The node that runs the program has these itself, in the version of its own NVRTC. */
static bool is_system_folder(struct arena *arena, const char *folder)
{
    const char *resolved = path_resolved(arena, folder);
    if (!resolved || is_one_of(resolved, "/usr/include /usr/local/include"))
        return true;
    return access(arena_printf(arena, "%s/%scuda_runtime_api.h", resolved,
                               ends_with(resolved, "/cccl") ? "../" : ""),
                  F_OK) == 0;
}

static void add_folders(struct arena *arena, string_list *to, string_list folders)
{
    FOR_EACH(folder, folders)
        if (!is_system_folder(arena, *folder))
            PUSH(arena, *to, *folder);
}

static const char *take_header(struct includes *includes, const char *folder, const char *name)
{
    struct included header = {*name == '/' || equals(folder, ".")
                                  ? name
                                  : arena_printf(includes->arena, "%s/%s", folder, name)};
    if (stat(header.path, &header.status) < 0 || !S_ISREG(header.status.st_mode))
        return NULL;
    FOR_EACH(known, includes->headers)
        if (known->status.st_dev == header.status.st_dev &&
            known->status.st_ino == header.status.st_ino)
            return known->name;
    header.name = arena_printf(includes->arena, INCLUDES_FOLDER "/%zu.h", includes->headers.count);
    PUSH(includes->arena, includes->headers, header);
    return header.name;
}

/* `written` starts at the quote or bracket. Returns the header's new name, or NULL. */
static const char *find_header(struct includes *includes, const char *includer_folder,
                               const char *written, size_t *ret_length)
{
    const size_t length = strcspn(written + (*written != '\0'), *written == '"' ? "\"\n" : ">\n");
    if ((*written != '"' && *written != '<') ||
        written[length + 1] != (*written == '"' ? '"' : '>'))
        return NULL;
    *ret_length = length + 2;
    const char *name = arena_copy(includes->arena, written + 1, length);
    const char *found =
        *written == '"' || *name == '/' ? take_header(includes, includer_folder, name) : NULL;
    FOR_EACH(folder, *(*written == '"' ? &includes->quote_folders : &includes->folders))
        found = found ? found : take_header(includes, *folder, name);
    return found;
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

/* Where a line has a header's name, or NULL. A macro that is nothing but such a name counts if an
 * #include has that macro. */
static const char *header_in_line(const char *line, const char *end, const char *all_text)
{
    const char *at = skip_blanks(line);
    if (*at != '#')
        return NULL;
    at = skip_blanks(at + 1);
    if (starts_with(at, "include"))
        return skip_blanks(at + strlen("include"));
    const char *test = memmem(at, (size_t)(end - at), "__has_include", strlen("__has_include"));
    if (test)
        return test + strlen("__has_include") + strspn(test + strlen("__has_include"), " \t(");
    if (!starts_with(at, "define"))
        return NULL;
    const char *macro = skip_blanks(at + strlen("define"));
    const size_t length = strcspn(macro, " \t\n(");
    const char *value = skip_blanks(macro + length);
    for (at = all_text; *value == '"' && (at = strstr(at, "include")); at++)
        if (strncmp(skip_blanks(at + strlen("include")), macro, length) == 0)
            return value;
    return NULL;
}

const char *includes_rename(struct includes *includes, const char *folder, const char *text,
                            const char *all_text)
{
    struct text renamed = {.arena = includes->arena};
    const char *copied = text;
    for (const char *line = text, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        size_t length;
        const char *written = header_in_line(line, end, all_text);
        const char *name = written ? find_header(includes, folder, written, &length) : NULL;
        if (!name)
            continue;
        text_printf(&renamed, "%.*s\"%s\"", (int)(written - copied), copied, name);
        copied = written + length;
    }
    text_puts(&renamed, copied);
    return renamed.data;
}

struct includes includes_start(const struct command *command)
{
    struct arena *arena = command->arena;
    struct includes includes = {arena};
    string_list from_environment = {0};
    string_split(arena, getenv("CPATH") ? getenv("CPATH") : "", ":", &from_environment);
    add_folders(arena, &includes.folders, command_values(command, "-I"));
    add_folders(arena, &includes.folders, from_environment);
    add_folders(arena, &includes.folders, command_values(command, "-isystem"));
    add_folders(arena, &includes.quote_folders, command_values(command, "-iquote"));
    FOR_EACH(folder, includes.folders)
        PUSH(arena, includes.quote_folders, *folder);
    return includes;
}
