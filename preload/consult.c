#include "preload/consult.h"

#include "base/text.h"
#include "client/ask.h"
#include "client/environment.h"

struct consultation {
    struct call call;
    struct program *program;
    Wire__Job job;
    const char *program_folder;
    const char *culprit; /* the option or variable that makes it a bypass, or NULL */
    bool is_cancelled;
};

static bool asks_to_cancel(void *context)
{
    struct consultation *consultation = context;
    const struct program *program = consultation->program;
    consultation->is_cancelled |= program->flow_callback(program->flow_payload, NULL) != 0;
    return consultation->is_cancelled;
}

/* These make the compiler keep state or write files, of which a worker's would be of no use. */
static const char *find_side_effect(const struct program *program)
{
    FOR_EACH(option, program->options)
        if (starts_with_any(*option + strspn(*option, "-"),
                            STRINGS("pch", "create-pch", "use-pch", "time", "fdevice-time-trace",
                                    "save-temps", "MF", "MJ", "MD", "MMD", "fplugin",
                                    "fpass-plugin", "load")) &&
            !starts_with(*option + strspn(*option, "-"), "pch-messages"))
            return *option;
    for (char **variable = environ; program->library->api == &hiprtc_api && variable && *variable;
         variable++)
        if (starts_with(*variable, "AMD_COMGR_") && !starts_with(*variable, "AMD_COMGR_CACHE"))
            return *variable;
    return NULL;
}

static bool lacks_architecture(const struct program *program)
{
    bool has_one = program->library->api != &hiprtc_api;
    FOR_EACH(option, program->options)
        has_one |=
            starts_with_any(*option, STRINGS("--offload-arch=gfx", "--gpu-architecture=gfx"));
    return !has_one;
}

/* Returns why the daemon was not or could not be asked, or NO_OBSTACLE. */
static enum counter get_reply(struct consultation *consultation, Wire__Reply **ret)
{
    struct program *program = consultation->program;
    struct library *library = program->library;
    struct arena *arena = &program->arena;
    struct call *call = &consultation->call;
    Wire__Request request;
    if (call_begin(call, arena) || ask_prepare_compile(call, &request))
        return COUNTER_bypass_no_daemon;
    const enum counter obstacle = library_obstacle(library);
    if (obstacle != NO_OBSTACLE)
        return obstacle;
    /* Without an architecture, hiprtc asks the GPU. */
    if (lacks_architecture(program))
        return COUNTER_bypass_no_architecture;
    if ((consultation->culprit = find_side_effect(program)))
        return COUNTER_bypass_option;
    const struct library_files *files = library_files(library);
    if (!files)
        return COUNTER_bypass_no_compiler;

    consultation->job.options = (char **)program->options.items;
    consultation->job.n_options = program->options.count;
    if (wire__job__get_packed_size(&consultation->job) > JOB_SIZE_LIMIT)
        return COUNTER_bypass_too_large;
    call->job = &consultation->job;
    request.is_intercepted = true;
    request.program_folder = (char *)consultation->program_folder;
    request.toolchain = environment_loaded_toolchain(arena, library->api->backend, files->path,
                                                     *files->companion ? files->companion : NULL);
    if (program->flow_callback)
        call->cancellation = (struct cancellation){asks_to_cancel, consultation};
    if (ask_daemon_until_it_holds(call, request, ret))
        return COUNTER_bypass_no_daemon;
    return (*ret)->no_compiler ? library->obstacle = COUNTER_bypass_no_compiler : NO_OBSTACLE;
}

/* A worker's result is as good as one made here, unless it did or read what this process may not.
 */
static bool is_usable(const Wire__Reply *reply)
{
    return !*reply->failure && reply->bypass != WIRE__BYPASS__SIDE_EFFECT &&
           reply->bypass != WIRE__BYPASS__UNSTABLE_INPUT &&
           reply->bypass != WIRE__BYPASS__UNRECORDED;
}

static bool consult(struct program *program, const word *words)
{
    struct consultation *consultation = as_pointer(words[0]);
    const Wire__Result **ret = as_pointer(words[1]);
    Wire__Reply *reply = NULL;
    const enum counter obstacle = get_reply(consultation, &reply);
    if (obstacle != NO_OBSTACLE || !reply) {
        if (!consultation->is_cancelled)
            counting_add_named_bypass(obstacle, consultation->job.sources[0]->name,
                                      consultation->culprit ?: "");
        return false;
    }
    Wire__Result *result = is_usable(reply) ? ask_take_result(&program->arena, reply) : NULL;
    if (result && result->logs_have_folder_mark)
        vendor_api_replace_in_logs(&program->arena, result, PROGRAM_FOLDER_MARK,
                                   consultation->program_folder);
    counting_add_reply(reply, result != NULL);
    *ret = result;
    return true;
}

const Wire__Result *consult_daemon(struct program *program, Wire__Job job,
                                   const char *program_folder)
{
    struct consultation consultation = {
        .program = program, .job = job, .program_folder = program_folder};
    const Wire__Result *result = NULL;
    jmp_buf *const outer = program->arena.on_exhausted;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    program_attempt(program, consult, (const word[]){(word)&consultation, (word)&result});
    call_end(&consultation.call);
    pthread_setcancelstate(cancel_state, NULL);
    program->arena.on_exhausted = outer;
    return result;
}
