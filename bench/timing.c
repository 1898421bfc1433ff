#include "bench/timing.h"

#include <dlfcn.h>
#include <err.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/files.h"
#include "base/install.h"
#include "client/accd.h"

enum { LEAST_RUNS = 5, WARM_UP_RUNS = 3, BUDGET_MS = 1000 };

/* Set while every timed run must be a miss, or must be a hit. */
static enum accd_origin expected_origin;

static void *vendor_function(struct arena *arena, const struct input *input, const char *name)
{
    const bool is_nvidia = starts_with(input->arch, "sm_");
    const char *path = getenv(is_nvidia ? "ACCD_NVRTC" : "ACCD_HIPRTC");
    void *library = dlopen(path ? path : is_nvidia ? "libnvrtc.so" : "libhiprtc.so", RTLD_NOW);
    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    return dlsym(library, arena_printf(arena, "%s%s", is_nvidia ? "nvrtc" : "hiprtc", name));
}

void compile_in_place(const struct input *input, unsigned edition)
{
    AUTO_ARENA struct arena arena = {0};
    const bool is_nvidia = starts_with(input->arch, "sm_");
    const char *output = is_nvidia ? "CUBIN" : "Code";
    int (*create)(void **, const char *, const char *, int, void *, void *) =
        vendor_function(&arena, input, "CreateProgram");
    int (*compile)(void *, int, const char **) = vendor_function(&arena, input, "CompileProgram");
    int (*get_size)(void *, size_t *) =
        vendor_function(&arena, input, arena_printf(&arena, "Get%sSize", output));
    int (*get)(void *, char *) =
        vendor_function(&arena, input, arena_printf(&arena, "Get%s", output));
    int (*destroy)(void **) = vendor_function(&arena, input, "DestroyProgram");

    string_list options = input_options(&arena, input, edition);
    PUSH(&arena, options,
         arena_printf(&arena, "%s=%s", is_nvidia ? "-arch" : "--offload-arch", input->arch));
    /* With a GPU, NVRTC 12.9 and later would answer from a cache of their own. */
    int major = 0;
    int minor = 0;
    ((int (*)(int *, int *))vendor_function(&arena, input, "Version"))(&major, &minor);
    if (is_nvidia && (major > 12 || minor >= 9))
        PUSH(&arena, options, "--no-cache");
    void *program;
    size_t size;
    if (create(&program, input->text, input->file, 0, NULL, NULL) ||
        compile(program, (int)options.count, options.items) || get_size(program, &size) ||
        get(program, arena_alloc(&arena, size)) || destroy(&program))
        errx(EXIT_FAILURE, "the vendor's library rejects %s", input->file);
}

static void run(const string_list *command)
{
    pid_t child;
    int status;
    if (posix_spawnp(&child, command->items[0], NULL, NULL, (char **)command->items, environ) ||
        waitpid(child, &status, 0) < 0 || status != 0)
        errx(EXIT_FAILURE, "%s failed", command->items[0]);
}

bool command_succeeds(const char *command)
{
    return system(command) == 0;
}

/* `arguments` is split at spaces, and followed by the input's options. */
static void run_on(struct arena *arena, const char *program, const char *arguments,
                   const struct input *input, unsigned edition)
{
    string_list command = {0};
    PUSH(arena, command, program);
    string_split(arena, arguments, " ", &command);
    const string_list options = input_options(arena, input, edition);
    FOR_EACH(option, options)
        PUSH(arena, command, *option);
    run(&command);
}

void compile_in_new_process(const struct input *input, unsigned edition)
{
    AUTO_ARENA struct arena arena = {0};
    run_on(&arena, "/proc/self/exe",
           arena_printf(&arena, IN_PLACE_OPTION " %s %s", input->file, input->arch), input,
           edition);
}

void compile_with_accdctl(const struct input *input, unsigned edition)
{
    AUTO_ARENA struct arena arena = {0};
    run_on(&arena, install_path(&arena, "bin/accdctl"),
           arena_printf(&arena, "compile %s --arch %s -o accd.out --", input->file, input->arch),
           input, edition);
}

void compile_with_ccache(const struct input *input, unsigned edition)
{
    /* ccache does not cache --cubin. */
    AUTO_ARENA struct arena arena = {0};
    run_on(&arena, "ccache",
           arena_printf(&arena, "nvcc -c %s -arch=%s -o ccache.o", input->file, input->arch), input,
           edition);
}

void compile_with_libaccd(const struct input *input, unsigned edition)
{
    AUTO_ARENA struct arena arena = {0};
    accd_request *request = accd_request_new();
    accd_request_add_source(request, input->file, input->text, input->size);
    accd_request_set_arch(request, input->arch);
    const string_list options = input_options(&arena, input, edition);
    FOR_EACH(option, options)
        accd_request_add_option(request, *option);
    accd_result *result = accd_compile(request);
    if (!accd_result_module(result, NULL) ||
        (expected_origin && accd_result_origin(result) != expected_origin))
        errx(EXIT_FAILURE, "%s: not the expected hit or miss: %s%s", input->file,
             accd_result_log(result), accd_result_note(result));
    accd_result_free(result);
    accd_request_free(request);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

double median_us(int64_t *times_ns, size_t count)
{
    qsort(times_ns, count, sizeof *times_ns, compare_times);
    const int64_t median = times_ns[count / 2];
    return (double)median / NS_PER_US;
}

static double median_time(compile_function *compile, const struct input *input, bool misses)
{
    static unsigned last_edition;
    AUTO_ARENA struct arena arena = {0};
    VECTOR(int64_t) times = {0};
    for (int i = 0; i < (misses ? 1 : WARM_UP_RUNS); i++)
        compile(input, misses ? ++last_edition : 0);
    expected_origin = misses ? ACCD_ORIGIN_MISS : ACCD_ORIGIN_HIT;
    for (const int64_t end = monotonic_ms() + BUDGET_MS;
         times.count < LEAST_RUNS || monotonic_ms() < end;) {
        const int64_t start = clock_ns(CLOCK_MONOTONIC);
        compile(input, misses ? ++last_edition : 0);
        const int64_t elapsed = clock_ns(CLOCK_MONOTONIC) - start;
        PUSH(&arena, times, elapsed);
    }
    expected_origin = ACCD_ORIGIN_NONE;
    return median_us(times.items, times.count);
}

double time_repeats(compile_function *compile, const struct input *input)
{
    return median_time(compile, input, false);
}

double time_misses(compile_function *compile, const struct input *input)
{
    return median_time(compile, input, true);
}

static void set_preload(bool is_on)
{
    AUTO_ARENA struct arena arena = {0};
    setenv("LD_PRELOAD", is_on ? install_path(&arena, INSTALLED_PRELOAD) : "", 1);
}

struct preloaded_times time_preloaded(const struct input *input)
{
    AUTO_ARENA struct arena arena = {0};
    set_preload(true);
    run_on(&arena, "/proc/self/exe",
           arena_printf(&arena, PRELOADED_OPTION " %s %s", input->file, input->arch), input, 0);
    set_preload(false);
    struct text times = {.arena = &arena};
    if (file_read(PRELOADED_TIMES, SIZE_MAX, &times) < 0)
        errx(EXIT_FAILURE, "the preloaded run left no times");
    return *(const struct preloaded_times *)times.data;
}

static void run_nothing(const struct input *input, unsigned edition)
{
    (void)input;
    (void)edition;
    run(&(string_list){.items = (const char *[]){"/bin/true", NULL}});
}

double time_preload_start(void)
{
    set_preload(true);
    const double with_it = time_repeats(run_nothing, NULL);
    set_preload(false);
    return with_it - time_repeats(run_nothing, NULL);
}

const char *duration(struct arena *arena, double us)
{
    if (us == 0)
        return "";
    if (us < 1000)
        return arena_printf(arena, "%.0f µs", us);
    return arena_printf(arena, us < 1e4 ? "%.1f ms" : "%.0f ms", us / 1000);
}

const char *ratio(struct arena *arena, double a, double b)
{
    return a == 0 ? "" : arena_printf(arena, a < 20 * b ? "%.1fx" : "%.0fx", a / b);
}
