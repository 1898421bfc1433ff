/* libaccd, as a guest in someone's process. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "base/install.h"
#include "client/accd.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(library);

static accd_request *request_for(const char *arch, const char *source)
{
    accd_request *request = accd_request_new();
    accd_request_set_arch(request, arch);
    accd_request_add_source(request, "k.c", source, strlen(source));
    return request;
}

static accd_result *compile_once(accd_request *request)
{
    accd_result *result = accd_compile(request);
    accd_request_free(request);
    return result;
}

static bool result_yields(accd_result *result, float value)
{
    size_t size;
    const void *module = accd_result_module(result, &size);
    cr_assert_not_null(module, "%s", accd_result_log(result));
    cr_assert_eq(file_write("module", module, size), 0);
    const bool is_right = yields(accd_result_arch(result), "module", value);
    accd_result_free(result);
    return is_right;
}

/* Uses no assertion and no shared memory, so that threads and children can call it. */
static bool gets_own_module(int number)
{
    char source[64];
    char marker[32];
    snprintf(marker, sizeof marker, "marker-%d-", number);
    snprintf(source, sizeof source, "const char text[] = \"%s\";", marker);
    accd_result *result = compile_once(request_for("host", source));
    size_t size;
    const void *module = accd_result_module(result, &size);
    const bool is_right = module && memmem(module, size, marker, strlen(marker)) &&
                          accd_result_origin(result) != ACCD_ORIGIN_UNCACHED;
    accd_result_free(result);
    return is_right;
}

GPU_TEST(library, a_result_says_what_each_routine_resolved_to)
{
    accd_request *request = request_for(
        arch,
        "#pragma acc routine dtype(radeon, nvidia) vector bind(fast) dtype(host) seq\nfloat "
        "f(void);\n"
        "#pragma acc routine gang(dim:2)\nvoid plain(void) {}\nfloat g(void);\n"
        "float fast(void) { return 20.25f; }\nfloat value(void) { return g() + 1; }" VALUE_KERNEL);
    accd_request_add_binding(request, "g", "\"fast\"", NULL);
    const char *clause =
        format("device_type(%s) bind(fast)", is_nvidia(arch) ? "nvidia" : "radeon");
    const char *expected[] = {format("k.c:1 f vector fast %s", clause),
                              "k.c:3 plain gang(dim:2)  gang(dim:2)",
                              "k.c:5 g seq fast bind(\"fast\")"};
    for (int round = 0; round < 2; round++) {
        accd_result *result = accd_compile(request);
        cr_assert_eq(accd_result_status(result), ACCD_OK, "%s", accd_result_log(result));
        cr_expect_eq(accd_result_origin(result), round ? ACCD_ORIGIN_HIT : ACCD_ORIGIN_MISS);
        expect_contains(accd_result_compiler(result), is_nvidia(arch) ? "NVRTC 1" : "hiprtc");
        for (size_t i = 0; i < COUNT_OF(expected); i++) {
            const struct accd_routine *routine = accd_result_routine(result, i);
            cr_expect_str_eq(format("%s:%u %s %s %s %s", routine->file, routine->line,
                                    routine->name, routine->level, routine->target,
                                    routine->clause),
                             expected[i]);
        }
        cr_expect_null(accd_result_routine(result, COUNT_OF(expected)));
        cr_expect(result_yields(result, 21.25f));
    }
    accd_request_free(request);
}

EVERY_TARGET_TEST(library, headers_can_be_in_memory)
{
    static const char outer[] = "#include \"inner.h\"\n#warning from memory\n";
    for (int i = 0; i < 2; i++) {
        accd_request *request = request_for(
            arch, "#include <lib/outer.h>\nfloat value(void) { return VALUE; }" VALUE_KERNEL);
        /* Above the size that the daemon handles on its loop. */
        const char *inner = format("#define VALUE 7%d.5f\n/*%3000000s*/", i, "");
        accd_request_add_header(request, "lib/outer.h", outer, strlen(outer));
        accd_request_add_header(request, "lib/inner.h", inner, strlen(inner));
        accd_result_free(accd_compile(request));
        accd_result *result = compile_once(request);
        cr_expect_eq(accd_result_origin(result), ACCD_ORIGIN_HIT);
        expect_contains(format("\n%s", accd_result_log(result)), "\nlib/outer.h:2");
        cr_expect(result_yields(result, 70.5f + (float)i));
    }
}

static void expect_failure(accd_request *request, enum accd_status status, const char *message)
{
    accd_result *result = compile_once(request);
    size_t size = 1;
    cr_expect_eq(accd_result_status(result), status);
    cr_expect(accd_result_module(result, &size) == NULL && size == 0);
    expect_contains(accd_result_log(result), message);
    accd_result_free(result);
}

Test(library, failures_have_a_status_and_a_reason)
{
    expect_failure(NULL, ACCD_OUT_OF_MEMORY, "out of memory");
    expect_failure(accd_request_new(), ACCD_INVALID_REQUEST, "no source");
    expect_failure(request_for("host", "int x = ;"), ACCD_COMPILE_ERROR, "k.c:1");
    accd_request *request = request_for("host", "");
    accd_request_add_option(request, NULL);
    expect_failure(request, ACCD_INVALID_REQUEST, "accd_request_add_option was given NULL");
    request = request_for("host", "");
    accd_request_add_header(request, "a/../../escape.h", "", 0);
    expect_failure(request, ACCD_COMPILE_ERROR, "without '..'");
    request = request_for("host", "");
    accd_request_add_source(request, "huge.c", "", SIZE_MAX / 2);
    expect_failure(request, ACCD_OUT_OF_MEMORY, "out of memory");
}

Test(library, a_file_is_read_by_each_compile)
{
    accd_request *request = request_for("host", "");
    accd_request_add_file(request, "v.c");
    for (int i = 0; i < 2; i++) {
        put_file("v.c", format("float value(void) { return %d; }", i));
        cr_expect(result_yields(accd_compile(request), (float)i));
    }
    accd_request_free(request);
}

enum { DISTINCT_SOURCES = 4, ROUNDS = 200 };

static void *compile_many(void *failures)
{
    for (int i = 0; i < ROUNDS; i++)
        *(int *)failures += !gets_own_module((i + gettid()) % DISTINCT_SOURCES);
    return NULL;
}

Test(library, threads_get_their_own_results)
{
    pthread_t threads[20];
    int failures[COUNT_OF(threads)] = {0};
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, compile_many, &failures[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        cr_expect_eq(failures[i], 0);
    }
    cr_expect_eq(counter("compiles"), DISTINCT_SOURCES);
    cr_expect_eq(counter("requests"), COUNT_OF(threads) * ROUNDS);
}

Test(library, a_child_does_not_share_its_parents_connection)
{
    cr_assert(gets_own_module(0));
    int failures = 0;
    const pid_t child = fork();
    compile_many(&failures);
    if (child == 0)
        _exit(failures > 0);
    cr_expect_eq(failures, 0);
    cr_expect_eq(finish(child), 0);
}

Test(library, a_program_may_close_and_reuse_our_descriptor)
{
    const int number = open("/dev/null", O_RDONLY);
    close(number);
    cr_assert(gets_own_module(0));
    /* Whichever of these numbers the connection had, it is now the program's file. */
    const int file = open("precious", O_RDWR | O_CREAT, 0600);
    for (int fd = number; fd < number + 4; fd++)
        dup2(file, fd);
    cr_expect(gets_own_module(0));
    for (int fd = number; fd < number + 4; fd++)
        cr_expect_eq(lseek(fd, 0, SEEK_END), 0);
}

Test(library, a_kept_connection_survives_the_daemon)
{
    cr_assert(gets_own_module(0));
    kill_daemon(SIGKILL);
    cr_expect(gets_own_module(0));
    cr_expect_eq(counter("hits"), 1);
}

static void on_alarm(int number)
{
    (void)number;
}

Test(library, signals_and_an_ignored_sigchld_do_no_harm)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    signal(SIGCHLD, SIG_IGN);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    const bool is_right = gets_own_module(0);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    signal(SIGCHLD, SIG_DFL);
    cr_expect(is_right);
}

Test(library, a_frozen_daemon_is_waited_for_once)
{
    cr_assert(gets_own_module(0));
    kill(daemon_pid(), SIGSTOP);
    static const char *const notes[] = {"it does not answer", "a moment ago"};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        accd_result *result = compile_once(request_for("host", "float value(void) { return 3; }"));
        expect_contains(accd_result_note(result), notes[i]);
        cr_expect(result_yields(result, 3));
    }
}

Test(library, it_needs_libc_alone_and_exports_its_header_alone)
{
    const char *library = install_path(&test_arena, "lib/libaccd.so");
    if (!*SANITIZER_FLAGS)
        cr_expect_str_eq(must_run("objdump -p '%s' | awk '$1 == \"NEEDED\" {print $2}'", library),
                         "libc.so.6\n");
    cr_expect_str_eq(
        must_run("nm -D --defined-only '%s' | awk '$2 != \"A\" {print $3}' | cut -d@ -f1 | sort",
                 library),
        must_run("grep -oE 'accd_[a-z_]+\\(' '" SOURCE_FOLDER
                 "/client/accd.h' | tr -d '(' | sort -u"));
}
