/* Threads in libaccd, the preload and the daemon. `scripts/test --threads` looks for races here. */
#include "tests/preload/scripts.h"
#include "tests/scenarios/threaded_caller.h"

SANDBOX_SUITE(threads);

static void expect_one_compile_each(void)
{
    cr_expect_eq(counter("compiles"), CALLER_SOURCES);
    cr_expect_eq(counter("requests"), (long long)CALLER_THREADS * CALLER_ROUNDS);
}

Test(threads, each_gets_its_own_code_from_libaccd)
{
    must_run("threaded-caller");
    expect_one_compile_each();
}

Test(threads, each_gets_its_own_code_under_the_preload)
{
    const char *library = vendor_library(&nvrtc_13);
    must_run("LD_LIBRARY_PATH=%s accdctl run -- threaded-caller %s",
             path_folder(&test_arena, library), library);
    expect_one_compile_each();
}

/* A header that keeps getting new stamps is checked by content, off the loop. */
Test(threads, look_ups_overlap_with_stores_and_evictions)
{
    enum { CLIENTS = 4, ROUNDS = 10 };
    setenv("ACCD_MAX_SIZE", "6K", 1);
    put_file("k.h", "");
    pid_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        put_file(format("k%d.c", i), "#include \"k.h\"\nint value = VALUE;\n");
        clients[i] =
            start("for i in $(seq %d); do cp k.h h%d && mv h%d k.h && accdctl compile k%d.c "
                  "-DVALUE=$((i / 4)) --arch host -o k%d.so 2>>notes || exit; done",
                  ROUNDS, i, i, i, i);
    }
    for (int i = 0; i < CLIENTS; i++)
        cr_expect_eq(finish(clients[i]), 0);
    cr_expect_gt(counter("hits"), 0);
    cr_expect_gt(counter("evictions"), 0);
}

Test(threads, uploads_overlap_with_checks_of_fetched_entries)
{
    enum { CLIENTS = 4 };
    setenv("ACCD_REMOTE", format("%s/shared", sandbox_root), 1);
    setenv("ACCD_REMOTE_TIMEOUT", "30s", 1);
    /* Nothing stays in the local cache. */
    setenv("ACCD_MAX_SIZE", "1", 1);
    put_file("k.c", "#include <stddef.h>\nsize_t value = VALUE;\n");
    pid_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++)
        clients[i] = start("for i in $(seq 10); do accdctl compile k.c -DVALUE=%d$((i / 4)) "
                           "--arch host -o k%d.so 2>>notes || exit; done",
                           i + 1, i);
    for (int i = 0; i < CLIENTS; i++)
        cr_expect_eq(finish(clients[i]), 0);
    cr_expect_gt(counter("remote_hits"), 0);
}
