#include "wrapper/embedding.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"

#include "wrapper/failure.h"
#include "wrapper/includes.h"

enum { SIZE_LIMIT = 64 << 20 };

static const char *with_place(struct includes *includes, const char *path, struct text content)
{
    struct arena *arena = includes->arena;
    const char *text = lexer_even_out(arena, content.data, content.length);
    if (!text)
        fail(EXIT_FAILURE, "%s: " LEXER_NOT_TEXT, path);
    return arena_printf(arena, "#line 1 %s\n%s\n", string_literal(arena, path),
                        includes_rename(includes, path_folder(arena, path), text, text));
}

/* The command's macros and forced headers, as lines of source. */
static const char *prelude(struct includes *includes, const struct frontend *frontend)
{
    struct text macros = {.arena = includes->arena};
    struct text forced = {.arena = includes->arena};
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
            text_printf(&forced, "#include \"%s\"\n", value);
    }
    return arena_printf(includes->arena, "%s%s",
                        includes_rename(includes, path_folder(includes->arena, frontend->input),
                                        text_string(&macros), frontend->source.data),
                        includes_rename(includes, ".", text_string(&forced), ""));
}

static Offload__File *file_of(struct arena *arena, const char *name, const char *text)
{
    Offload__File *file = ARENA_NEW(arena, Offload__File, 1);
    offload__file__init(file);
    file->name = (char *)name;
    file->text = blob_of(text, strlen(text));
    return file;
}

Offload__Record embedding_collect(const struct frontend *frontend, string_list *ret_headers)
{
    struct arena *arena = frontend->command.arena;
    struct includes includes = includes_start(&frontend->command);
    const char *start = prelude(&includes, frontend);
    VECTOR(Offload__File *) files = {0};
    PUSH(arena, files,
         file_of(arena, basename(frontend->input),
                 arena_printf(arena, "%s%s", start,
                              with_place(&includes, frontend->input, frontend->source))));
    for (size_t i = 0; i < includes.headers.count; i++) {
        const struct included header = includes.headers.items[i];
        PUSH(arena, files,
             file_of(arena, header.name,
                     with_place(&includes, header.path, spool_read_file(arena, header.path))));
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
        *file = file_of(arena, string_replace(arena, (*file)->name, INCLUDES_FOLDER, prefix),
                        string_replace(arena, blob_string((*file)->text), INCLUDES_FOLDER, prefix));
    Offload__Record record = OFFLOAD__RECORD__INIT;
    record.sources = files.items;
    record.n_sources = 1;
    record.headers = files.items + 1;
    record.n_headers = files.count - 1;
    return record;
}
