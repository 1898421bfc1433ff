#include "backends/headers.h"

#include "base/files.h"
#include "directives/library.h"

#define REQUEST_FOLDER "accd-request"

static bool install(struct build *build, const char *folder, const char *name, blob text)
{
    struct arena *arena = build->arena;
    const char *path =
        scratch_path(arena, build->scratch, arena_printf(arena, "%s/%s", folder, name));
    int r = file_write(path, text.data, text.len);
    if (r < 0 && (r = folder_create(path_folder(arena, path))) == 0)
        r = file_write(path, text.data, text.len);
    if (r < 0)
        build->trouble = arena_printf(arena, "cannot write the header %s in %s: %s", name,
                                      build->scratch->root, strerror(-r));
    return r == 0;
}

static const char *include_option(const struct build *build, const char *folder)
{
    return arena_printf(build->arena, "-I%s", scratch_path(build->arena, build->scratch, folder));
}

/* The host and OpenCL C have libraries of their own. */
static bool is_for(const struct build *build, const char *header)
{
    if (equals(header, "openacc.h"))
        return true;
    if (build->is_opencl || equals(header, HEADER_FOR_LIBCLC))
        return build->is_opencl && equals(header, HEADER_FOR_LIBCLC);
    return build->target.vendor != VENDOR_HOST || is_one_of(header, "accd/kernel.h cmath");
}

bool headers_install(struct build *build, const Wire__Job *job)
{
    struct arena *arena = build->arena;
    for (size_t i = 0; i < job->n_headers; i++) {
        const char *name = job->headers[i]->name;
        if (!*name || *name == '/' || strstr(arena_printf(arena, "/%s/", name), "/../")) {
            text_printf(&build->log,
                        "accd: error: the name of the header '%s' must be a relative path without "
                        "'..'\n",
                        name);
            return false;
        }
        if (!install(build, REQUEST_FOLDER, name, job->headers[i]->text))
            return false;
    }
    for (const struct shipped_header *header = shipped_headers; header->name; header++)
        if (is_for(build, header->name) && !install(build, SHIPPED_HEADER_FOLDER, header->name,
                                                    blob_of(header->text, strlen(header->text))))
            return false;

    string_list options = {0};
    if (job->n_headers > 0)
        PUSH(arena, options, include_option(build, REQUEST_FOLDER));
    FOR_EACH(option, build->preprocessor_options)
        PUSH(arena, options, *option);
    PUSH(arena, options, include_option(build, SHIPPED_HEADER_FOLDER));
    FOR_EACH(folder, build->late_include_folders)
        PUSH(arena, options, arena_printf(arena, "-I%s", *folder));
    build->preprocessor_options = options;
    return true;
}

const char *headers_hide_folders(const struct build *build, const char *text)
{
    struct arena *arena = build->arena;
    if (!strstr(text, build->scratch->folder))
        return text;
    text = string_replace(arena, text, scratch_path(arena, build->scratch, REQUEST_FOLDER "/"), "");
    return string_replace(arena, text, scratch_path(arena, build->scratch, ""), "");
}
