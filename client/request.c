#include "client/request.h"

#include <errno.h>
#include <stdlib.h>

#include "base/files.h"
#include "protocol/frame.h"

/* Opens each function that adds to a request: returns unless it can go on, and again from within
 * the arena if memory runs out. */
#define BEGIN_CHANGE(request, has_arguments) \
    jmp_buf on_exhausted;                    \
    if (!(request))                          \
        return;                              \
    if (!(has_arguments)) {                  \
        (request)->given_null = __func__;    \
        return;                              \
    }                                        \
    if (setjmp(on_exhausted)) {              \
        (request)->lacked_memory = true;     \
        return;                              \
    }                                        \
    struct arena *arena = &(request)->arena; \
    arena->on_exhausted = &on_exhausted

accd_request *accd_request_new(void)
{
    return calloc(1, sizeof(accd_request));
}

void accd_request_free(accd_request *request)
{
    if (request)
        arena_release(&request->arena);
    free(request);
}

static Wire__Source source_of(struct arena *arena, const char *name, const char *text, size_t size)
{
    Wire__Source source = WIRE__SOURCE__INIT;
    source.name = arena_strdup(arena, name);
    source.text = blob_copy(arena, blob_of(text, size));
    return source;
}

void accd_request_add_source(accd_request *request, const char *name, const char *text, size_t size)
{
    BEGIN_CHANGE(request, name && text);
    PUSH(arena, request->sources,
         (struct request_source){source_of(arena, name, text, size), false});
}

void accd_request_add_file(accd_request *request, const char *path)
{
    BEGIN_CHANGE(request, path);
    PUSH(arena, request->sources, (struct request_source){source_of(arena, path, "", 0), true});
}

void accd_request_add_header(accd_request *request, const char *name, const char *text, size_t size)
{
    BEGIN_CHANGE(request, name && text);
    Wire__Source *header = ARENA_NEW(arena, Wire__Source, 1);
    *header = source_of(arena, name, text, size);
    PUSH(arena, request->headers, header);
}

void accd_request_add_option(accd_request *request, const char *option)
{
    BEGIN_CHANGE(request, option);
    PUSH(arena, request->options, arena_strdup(arena, option));
}

void accd_request_add_binding(accd_request *request, const char *routine, const char *target,
                              const char *device_types)
{
    BEGIN_CHANGE(request, routine && target);
    Wire__Binding *binding = ARENA_NEW(arena, Wire__Binding, 1);
    wire__binding__init(binding);
    binding->routine = arena_strdup(arena, routine);
    binding->target = arena_strdup(arena, target);
    binding->device_types = arena_strdup(arena, device_types ? device_types : "");
    PUSH(arena, request->bindings, binding);
}

void accd_request_set_arch(accd_request *request, const char *arch)
{
    BEGIN_CHANGE(request, arch);
    request->arch = arena_strdup(arena, arch);
}

void accd_request_set_device_type(accd_request *request, const char *device_type)
{
    BEGIN_CHANGE(request, device_type);
    request->device_type = arena_strdup(arena, device_type);
}

void accd_request_set_format(accd_request *request, enum accd_format format)
{
    if (request)
        request->format = format;
}

const char *request_make_job(struct arena *arena, const accd_request *request, const char *arch,
                             Wire__Job **ret)
{
    const size_t limit = JOB_SIZE_LIMIT;
    const char *too_large = "the sources and headers of one request may hold 255 MiB at most";
    Wire__Job job = WIRE__JOB__INIT;
    job.sources = ARENA_NEW(arena, Wire__Source *, request->sources.count);
    size_t total = 0;
    FOR_EACH(given, request->sources) {
        Wire__Source *source = job.sources[job.n_sources++] = ARENA_NEW(arena, Wire__Source, 1);
        *source = given->source;
        if (!given->is_file)
            continue;
        struct text content = {.arena = arena};
        const int r = file_read(source->name, limit - total, &content);
        if (r == -EFBIG)
            return too_large;
        if (r < 0)
            return arena_printf(arena, "cannot read %s: %s", source->name, strerror(-r));
        source->text = blob_of(content.data, content.length);
        total += content.length;
    }
    job.headers = request->headers.items;
    job.n_headers = request->headers.count;
    job.options = (char **)request->options.items;
    job.n_options = request->options.count;
    job.bindings = request->bindings.items;
    job.n_bindings = request->bindings.count;
    job.arch = (char *)arch;
    job.format = (Wire__Format)request->format;
    if (wire__job__get_packed_size(&job) > limit)
        return too_large;
    *ret = ARENA_CLONE(arena, job);
    return NULL;
}
