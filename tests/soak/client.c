#include "tests/soak/client.h"

#include <dlfcn.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/install.h"
#include "client/accd.h"

static struct answer answer_of(const struct way *way, int status, const void *module, size_t size,
                               const char *log)
{
    struct answer answer = {
        status,
        .hash = fnv_add(fnv_add_string(FNV_START, way->has_steady_log ? log : ""), module, size)};
    snprintf(answer.log, sizeof answer.log, "%s", log);
    return answer;
}

static struct answer ask_libaccd(const struct way *way, const char *source)
{
    accd_request *request = accd_request_new();
    accd_request_set_arch(request, way->arch);
    accd_request_add_source(request, "k.cpp", source, strlen(source));
    accd_request_add_option(request, "-Iearly");
    accd_request_add_option(request, "-Ilate");
    accd_result *result = accd_compile(request);
    size_t size;
    const void *module = accd_result_module(result, &size);
    struct answer answer =
        answer_of(way, (int)accd_result_status(result), module, size, accd_result_log(result));
    answer.is_worker_failure = answer.status == ACCD_WORKER_FAILED;
    accd_result_free(result);
    accd_request_free(request);
    return answer;
}

static void *find(struct arena *arena, const struct way *way, const char *name)
{
    static void *libraries[WAY_COUNT];
    void **library = &libraries[way - ways];
    if (!*library)
        *library = dlopen(getenv(way->variable), RTLD_NOW);
    void *function =
        *library ? dlsym(*library, arena_printf(arena, "%s%s", way->prefix, name)) : NULL;
    if (!function)
        errx(EXIT_FAILURE, "%s", dlerror());
    return function;
}

static struct text fetch(struct arena *arena, const struct way *way, void *program,
                         const char *name)
{
    int (*get_size)(void *, size_t *) = find(arena, way, arena_printf(arena, "Get%sSize", name));
    int (*get)(void *, char *) = find(arena, way, arena_printf(arena, "Get%s", name));
    struct text output = {0};
    get_size(program, &output.length);
    output.data = arena_zeroed(arena, output.length + 1);
    get(program, output.data);
    return output;
}

static struct answer ask_vendor(struct arena *arena, const struct way *way, const char *source)
{
    int (*create)(void **, const char *, const char *, int, void *, void *) =
        find(arena, way, "CreateProgram");
    int (*compile)(void *, int, const char **) = find(arena, way, "CompileProgram");
    int (*destroy)(void **) = find(arena, way, "DestroyProgram");
    /* Without the last, no two of hiprtc's compiles give the same bytes. */
    const char *options[] = {way->arch, "-Iearly", "-Ilate", "-cuid=1"};
    void *program = NULL;
    create(&program, source, "k.cu", 0, NULL, NULL);
    const int status = compile(program, equals(way->prefix, "hiprtc") ? 4 : 3, options);
    const struct text module = fetch(arena, way, program, way->code);
    const struct text log = fetch(arena, way, program, "ProgramLog");
    destroy(&program);
    return answer_of(way, status, module.data, module.length, log.data);
}

int client_serve(void)
{
    for (struct input input; recv(STDIN_FILENO, &input, sizeof input, 0) == sizeof input;) {
        AUTO_ARENA struct arena arena = {0};
        const struct way *way = &ways[input.way];
        const char *source = input_source(&arena, input);
        const struct answer answer =
            way->variable ? ask_vendor(&arena, way, source) : ask_libaccd(way, source);
        send(STDIN_FILENO, &answer, sizeof answer, 0);
    }
    return EXIT_SUCCESS;
}

struct client client_start(const char *folder, bool is_plain)
{
    AUTO_ARENA struct arena arena = {0};
    int ends[2];
    const pid_t process =
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (process < 0)
        err(EXIT_FAILURE, "cannot start a client");
    if (process > 0) {
        close(ends[1]);
        return (struct client){process, ends[0]};
    }
    if (is_plain)
        setenv("ACCD_DISABLE", "1", 1);
    else
        setenv("LD_PRELOAD", install_path(&arena, INSTALLED_PRELOAD), 1);
    if (dup2(ends[1], STDIN_FILENO) >= 0 && chdir(folder) == 0)
        execl("/proc/self/exe", "accd-soak", CLIENT_ARGUMENT, NULL);
    warn("cannot start a client");
    _exit(EXIT_FAILURE);
}

void client_kill(struct client client)
{
    kill(client.process, SIGKILL);
    close(client.fd);
}
