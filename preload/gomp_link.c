#include "preload/gomp_link.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "client/ask.h"
#include "client/device_link.h"
#include "preload/counting.h"
#include "preload/objects.h"
#include "protocol/device_link.h"

/* From cuda.h. */
enum { SUCCESS = 0, OUT_OF_MEMORY = 2, INVALID_PTX = 218 };
enum { JIT_INPUT_PTX = 1, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };
enum {
    JIT_WALL_TIME = 2,
    JIT_INFO_LOG,
    JIT_INFO_LOG_SIZE,
    JIT_ERROR_LOG,
    JIT_ERROR_LOG_SIZE,
    JIT_OPTIMIZATION_LEVEL,
    JIT_LOG_VERBOSE = 12
};

struct input {
    int type;
    void *data;
    size_t size;
};

/* The calls are only noted, since the driver's first real one loads its compiler. libgomp keeps
 * what it passes until it has destroyed the link. */
struct session {
    struct arena arena;
    struct call call;
    unsigned option_count;
    int *options;
    void **values;
    struct input *inputs;
    size_t input_count;
    bool is_bound;
    const void *cubin; /* if it is accd's */
    void *real;        /* the driver's link, if there is one */
};

static _Thread_local struct session *completed;

static void *driver_function(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void *function = objects_dlsym(driver, name);
    dlclose(driver);
    return function;
}

static int link_in_driver(struct session *session, void **ret, size_t *ret_size)
{
    int (*create)(unsigned, int *, void **, void **) = driver_function("cuLinkCreate_v2");
    int (*add)(void *, int, void *, size_t, const char *, unsigned, int *, void **) =
        driver_function("cuLinkAddData_v2");
    int (*complete)(void *, void **, size_t *) = driver_function("cuLinkComplete");
    int status = create(session->option_count, session->options, session->values, &session->real);
    for (const struct input *input = session->inputs;
         input < session->inputs + session->input_count && status == SUCCESS; input++)
        status = add(session->real, input->type, input->data, input->size, NULL, 0, NULL, NULL);
    return status == SUCCESS ? complete(session->real, ret, ret_size) : status;
}

static void write_log(const struct session *session, int buffer_option, const char *text)
{
    char *buffer = NULL;
    size_t size = 0;
    for (unsigned i = 0; i < session->option_count; i++) {
        buffer = session->options[i] == buffer_option ? session->values[i] : buffer;
        size = session->options[i] == buffer_option + 1 ? (uintptr_t)session->values[i] : size;
    }
    if (buffer)
        snprintf(buffer, size, "%s", text);
}

/* Returns false if the link has something that a worker's would not. */
static bool describe(struct session *session, struct device_link_request *ret)
{
    struct arena *arena = &session->arena;
    int (*get_device)(int *) = driver_function("cuCtxGetDevice");
    int (*get_attribute)(int *, int, int) = driver_function("cuDeviceGetAttribute");
    int (*get_version)(int *) = driver_function("cuDriverGetVersion");
    int device;
    int major;
    int minor;
    int version;
    bool is_ordinary = get_device(&device) == SUCCESS &&
                       get_attribute(&major, CAPABILITY_MAJOR, device) == SUCCESS &&
                       get_attribute(&minor, CAPABILITY_MINOR, device) == SUCCESS &&
                       get_version(&version) == SUCCESS;
    if (is_ordinary)
        *ret = (struct device_link_request){arena_printf(arena, "sm_%d%d", major, minor),
                                            version / 1000};
    for (unsigned i = 0; i < session->option_count; i++) {
        const int option = session->options[i];
        if (option == JIT_OPTIMIZATION_LEVEL)
            PUSH(arena, ret->options,
                 arena_printf(arena, "-Xptxas=-O%u", (unsigned)(uintptr_t)session->values[i]));
        is_ordinary &= option == JIT_LOG_VERBOSE ||
                       (option >= JIT_WALL_TIME && option <= JIT_OPTIMIZATION_LEVEL);
    }
    for (const struct input *input = session->inputs;
         input < session->inputs + session->input_count; input++) {
        PUSH(arena, ret->modules, blob_of(input->data, input->size));
        is_ordinary &= input->type == JIT_INPUT_PTX;
    }
    return is_ordinary;
}

/* Returns NULL, or why there is no cubin. The driver can link a program without bindings, so for
 * one of those no worker is started in place of the daemon. */
static const char *link_in_accd(struct session *session, blob *ret)
{
    struct arena *arena = &session->arena;
    struct device_link_request link = {0};
    Wire__Request request;
    Wire__Reply *reply = NULL;
    const char *problem = call_begin(&session->call, arena);
    const bool is_ordinary = !problem && describe(session, &link);
    if (!problem)
        problem = is_ordinary ? device_link_prepare(&session->call, &link, &request)
                              : "libgomp links in a way that accd does not know";
    if (!problem && session->is_bound)
        reply = ask(&session->call, request);
    else if (!problem)
        problem = ask_daemon_until_it_holds(&session->call, request, &reply);
    if (problem || !reply) {
        counting_add_bypass(is_ordinary ? COUNTER_bypass_no_daemon : COUNTER_bypass_unusual_call);
        return arena_printf(arena, "accd: error: %s\n", problem);
    }
    problem = device_link_read(arena, reply, ret);
    if (reply->no_compiler)
        counting_add_bypass(COUNTER_bypass_no_compiler);
    else
        counting_add_reply(reply, !problem);
    return problem;
}

static const char *link_within_memory(struct session *session, blob *ret)
{
    jmp_buf on_exhausted;
    if (setjmp(on_exhausted))
        return "accd: error: out of memory\n";
    session->arena.on_exhausted = &on_exhausted;
    const char *problem = link_in_accd(session, ret);
    return problem ? string_inert(&session->arena, problem, "\n\t") : NULL;
}

static int create(unsigned option_count, int *options, void **values, struct session **ret)
{
    if (!(*ret = malloc(sizeof **ret)))
        return OUT_OF_MEMORY;
    **ret = (struct session){.option_count = option_count, .options = options, .values = values};
    write_log(*ret, JIT_INFO_LOG, "");
    write_log(*ret, JIT_ERROR_LOG, "");
    return SUCCESS;
}

static int add_data(struct session *session, int type, void *data, size_t size)
{
    struct input *inputs = reallocarray(session->inputs, session->input_count + 1, sizeof *inputs);
    if (!inputs)
        return OUT_OF_MEMORY;
    session->inputs = inputs;
    inputs[session->input_count++] = (struct input){type, data, size};
    session->is_bound =
        session->is_bound || memmem(data, size, DEVICE_LINK_GUARD, strlen(DEVICE_LINK_GUARD));
    return SUCCESS;
}

static int complete(struct session *session, void **ret, size_t *ret_size)
{
    blob cubin = {0};
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    const char *problem = link_within_memory(session, &cubin);
    call_end(&session->call);
    pthread_setcancelstate(cancel_state, NULL);
    if (problem && !session->is_bound)
        return link_in_driver(session, ret, ret_size);
    if (problem) {
        write_log(session, JIT_ERROR_LOG, problem);
        return INVALID_PTX;
    }
    session->cubin = *ret = cubin.data;
    *ret_size = cubin.len;
    completed = session;
    return SUCCESS;
}

/* Should a driver refuse what the toolkit has linked, it can still link the program itself. */
static int load(void **ret, const void *image)
{
    int (*load_data)(void **, const void *) = driver_function("cuModuleLoadData");
    int status = load_data(ret, image);
    void *own;
    if (status != SUCCESS && completed && completed->cubin == image && !completed->is_bound &&
        (status = link_in_driver(completed, &own, &(size_t){0})) == SUCCESS)
        status = load_data(ret, own);
    return status;
}

static int destroy(struct session *session)
{
    int (*destroy_real)(void *) = driver_function("cuLinkDestroy");
    const int status = session->real ? destroy_real(session->real) : SUCCESS;
    completed = NULL;
    arena_release(&session->arena);
    free(session->inputs);
    free(session);
    return status;
}

const char *const gomp_link_names[] = {"cuLinkCreate_v2",  "cuLinkAddData_v2", "cuLinkComplete",
                                       "cuModuleLoadData", "cuLinkDestroy",    NULL};

void *gomp_link_function(const char *name)
{
    void *const functions[] = {create, add_data, complete, load, destroy};
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (equals(name, gomp_link_names[i]))
            return functions[i];
    return NULL;
}
