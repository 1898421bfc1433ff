#include "wrapper/embedding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"

#include "wrapper/failure.h"

/* Stands for a folder name that is known only when all files are. */
#define EMBEDDING_PREFIX "accd-embedded-headers"

enum { SIZE_LIMIT = 64 << 20 };

struct header {
    const char *path;
    const char *name;
    struct stat status;
};

struct embedding {
    struct arena *arena;
    string_list quote_folders, folders;

    VECTOR(struct header) headers;
};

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

static const char *take_header(struct embedding *embedding, const char *folder, const char *name)
{
    struct header header = {*name == '/' || equals(folder, ".")
                                ? name
                                : arena_printf(embedding->arena, "%s/%s", folder, name)};
    if (stat(header.path, &header.status) < 0 || !S_ISREG(header.status.st_mode))
        return NULL;
    FOR_EACH(known, embedding->headers)
        if (known->status.st_dev == header.status.st_dev &&
            known->status.st_ino == header.status.st_ino)
            return known->name;
    header.name =
        arena_printf(embedding->arena, EMBEDDING_PREFIX "/%zu.h", embedding->headers.count);
    PUSH(embedding->arena, embedding->headers, header);
    return header.name;
}

/* `written` starts at the quote or bracket. Returns the header's new name, or NULL. */
static const char *find_header(struct embedding *embedding, const char *includer_folder,
                               const char *written, size_t *ret_length)
{
    const size_t length = strcspn(written + (*written != '\0'), *written == '"' ? "\"\n" : ">\n");
    if ((*written != '"' && *written != '<') ||
        written[length + 1] != (*written == '"' ? '"' : '>'))
        return NULL;
    *ret_length = length + 2;
    const char *name = arena_copy(embedding->arena, written + 1, length);
    const char *found =
        *written == '"' || *name == '/' ? take_header(embedding, includer_folder, name) : NULL;
    FOR_EACH(folder, *(*written == '"' ? &embedding->quote_folders : &embedding->folders))
        found = found ? found : take_header(embedding, *folder, name);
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

static const char *rename_headers(struct embedding *embedding, const char *folder, const char *text,
                                  const char *all_text)
{
    struct text renamed = {.arena = embedding->arena};
    const char *copied = text;
    for (const char *line = text, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        size_t length;
        const char *written = header_in_line(line, end, all_text);
        const char *name = written ? find_header(embedding, folder, written, &length) : NULL;
        if (!name)
            continue;
        text_printf(&renamed, "%.*s\"%s\"", (int)(written - copied), copied, name);
        copied = written + length;
    }
    text_puts(&renamed, copied);
    return renamed.data;
}

static const char *with_place(struct embedding *embedding, const char *path, struct text content)
{
    struct arena *arena = embedding->arena;
    const char *text = lexer_even_out(arena, content.data, content.length);
    if (!text)
        fail(EXIT_FAILURE, "%s: " LEXER_NOT_TEXT, path);
    return arena_printf(arena, "#line 1 %s\n%s\n", string_literal(arena, path),
                        rename_headers(embedding, path_folder(arena, path), text, text));
}

/* The command's macros and forced headers, as lines of source. */
static const char *prelude(struct embedding *embedding, const struct frontend *frontend)
{
    struct text macros = {.arena = embedding->arena};
    struct text includes = {.arena = embedding->arena};
    FOR_EACH(argument, frontend->command.arguments) {
        const char *option = argument->option ? argument->option : "";
        const char *value = argument->value ? argument->value : option + 2;
        const int length = (int)strcspn(value, "=");
        if (starts_with_any(option, STRINGS("-D", "-U")))
            text_printf(&macros, "#undef %.*s\n", (int)strcspn(value, "=("), value);
        if (starts_with(option, "-D"))
            text_printf(&macros, "#define %.*s %s\n", length, value,
                        value[length] ? value + length + 1 : "1");
        /* What CMake precompiles is for the host. */
        if (equals(option, "-include") && !starts_with(basename(value), "cmake_pch"))
            text_printf(&includes, "#include \"%s\"\n", value);
    }
    return arena_printf(embedding->arena, "%s%s",
                        rename_headers(embedding, path_folder(embedding->arena, frontend->input),
                                       text_string(&macros), frontend->source.data),
                        rename_headers(embedding, ".", text_string(&includes), ""));
}

static Offload__File *file_of(struct arena *arena, const char *name, const char *text)
{
    Offload__File *file = ARENA_NEW(arena, Offload__File, 1);
    offload__file__init(file);
    file->name = (char *)name;
    file->text = blob_of(text, strlen(text));
    return file;
}

static void find_folders(struct embedding *embedding, const struct command *command)
{
    struct arena *arena = embedding->arena;
    string_list from_environment = {0};
    string_split(arena, getenv("CPATH") ? getenv("CPATH") : "", ":", &from_environment);
    add_folders(arena, &embedding->folders, command_values(command, "-I"));
    add_folders(arena, &embedding->folders, from_environment);
    add_folders(arena, &embedding->folders, command_values(command, "-isystem"));
    add_folders(arena, &embedding->quote_folders, command_values(command, "-iquote"));
    FOR_EACH(folder, embedding->folders)
        PUSH(arena, embedding->quote_folders, *folder);
}

Offload__Record embedding_collect(const struct frontend *frontend, string_list *ret_headers)
{
    struct arena *arena = frontend->command.arena;
    struct embedding embedding = {arena};
    find_folders(&embedding, &frontend->command);
    const char *start = prelude(&embedding, frontend);
    VECTOR(Offload__File *) files = {0};
    PUSH(arena, files,
         file_of(arena, basename(frontend->input),
                 arena_printf(arena, "%s%s", start,
                              with_place(&embedding, frontend->input, frontend->source))));
    for (size_t i = 0; i < embedding.headers.count; i++) {
        const struct header header = embedding.headers.items[i];
        PUSH(arena, files,
             file_of(arena, header.name,
                     with_place(&embedding, header.path, spool_read_file(arena, header.path))));
        PUSH(arena, *ret_headers, header.path);
    }
    /* The same files get the same names, and any others get other names. */
    uint64_t hash = FNV_START;
    size_t size = 0;
    FOR_EACH(file, files) {
        hash = fnv_add_string(hash, blob_string((*file)->text));
        size += (*file)->text.len;
    }
    if (size > SIZE_LIMIT)
        fail(EXIT_FAILURE, "%s and its headers may hold %d MiB at most", frontend->input,
             SIZE_LIMIT >> 20);
    const char *prefix = arena_printf(arena, "accd-%016" PRIx64, hash);
    FOR_EACH(file, files)
        *file =
            file_of(arena, string_replace(arena, (*file)->name, EMBEDDING_PREFIX, prefix),
                    string_replace(arena, blob_string((*file)->text), EMBEDDING_PREFIX, prefix));
    Offload__Record record = OFFLOAD__RECORD__INIT;
    record.sources = files.items;
    record.n_sources = 1;
    record.headers = files.items + 1;
    record.n_headers = files.count - 1;
    return record;
}
