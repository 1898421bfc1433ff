/* accdctl prewarm. */
#include <stdlib.h>

#include "tests/preload/scripts.h"
#include "tests/tools/asking.h"

SANDBOX_SUITE(prewarm);

static void expect_prewarm(const char *options, long long compiled, long long cached)
{
    cr_assert_eq(chdir("../tmp"), 0);
    const json_t *outcome = ask_json("prewarm %s", options);
    cr_expect(number_at(outcome, "compiled") == compiled && number_at(outcome, "cached") == cached,
              "prewarm %s: %s", options, json_dumps(outcome, 0));
    cr_assert_eq(chdir("../work"), 0);
}

Test(prewarm, after_a_header_or_the_compiler_has_changed)
{
    put_file("mycc", "#!/bin/sh\nexec cc \"$@\"\n");
    must_run("chmod +x mycc");
    setenv("ACCD_CC", format("%s/work/mycc", sandbox_root), 1);
    put_file("k.c", USES_HEADER);
    for (int i = 1; i <= 2; i++) {
        put_file("h.h", format("#define VALUE %d\n", i));
        expect_host("miss", "k.c");
    }
    expect_host("miss", "k.c -DOTHER");
    expect_number("miss", 5);
    put_file("bad.c", "nonsense");
    run("accdctl compile bad.c --arch host -o module");

    put_file("h.h", "#define VALUE 3\n");
    cr_expect_eq(length_at(ask_json("prewarm --dry-run"), "would_repeat"), 3);
    expect_prewarm("-j 3", 2, 1);
    expect_host("hit", "k.c");
    cr_expect(yields("host", "module", 3));
    must_run("echo '# rebuilt' >>mycc");
    expect_prewarm("--name 5.c", 1, 0);
    expect_number("hit", 5);

    put_file("h.h", "#error no more\n");
    expect_status(1, "accdctl prewarm", "no more");
    expect_status(1, "accdctl prewarm", "1 already cached, 0 fetched, 2 failed");
}

Test(prewarm, what_it_finds_cached_is_no_hit_and_no_use)
{
    expect_number("miss", 1);
    /* The first may renew its stamps. */
    let_files_settle();
    expect_prewarm("", 0, 1);
    execute_sql("UPDATE entries SET used_ns = used_ns - 3 * 86400e9");
    expect_prewarm("", 0, 1);
    const json_t *stats = ask_json("stats");
    for (const char *const *figure =
             STRINGS("hits", "saved_us", "toolchains.0.hits", "latency_us.hits.count");
         *figure; figure++)
        cr_expect_eq(number_at(stats, *figure), 0, "%s", *figure);
    cr_expect_eq(number_at(stats, "requests"), 1);
    cr_expect_eq(length_at(ask_json("list --unused-for 2d"), "entries"), 1);
}

Test(prewarm, requests_run_side_by_side)
{
    /* Once armed, each compile waits until both have begun. */
    put_file("mycc", "#!/bin/sh\nhere=${0%/*}\nfor a; do case $a in -DN=*) n=${a#*=};; esac; done\n"
                     "if [ \"$n\" ] && [ -e $here/armed ]; then mkdir -p $here/began/$n\n"
                     "until [ -e $here/began/1 ] && [ -e $here/began/2 ]; do sleep 0.02; done; fi\n"
                     "exec cc \"$@\"\n");
    must_run("chmod +x mycc");
    setenv("ACCD_CC", "./mycc", 1);
    setenv("ACCD_WORKERS", "2", 1);
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE N\n");
    expect_host("miss", "k.c -DN=1");
    expect_host("miss", "k.c -DN=2");
    must_run("touch armed && echo >>h.h");
    /* Making a folder is a side effect, so these are compiled and not stored. */
    const struct ran ran = run("ACCD_TIME_LIMIT=60s accdctl prewarm");
    expect_lacks(ran.output, "limit");
    expect_contains(ran.output, "Made 2 requests");
    must_run("rmdir began/1 began/2");
}

Test(prewarm, an_intercepted_compile_for_another_toolkit)
{
    put_file("k.cu",
             "#include \"m.h\"\ntemplate <int N> __global__ void k(int *p) { *p = N + M; }");
    put_file("text", "#define M 1\n");
    const char *script = format("CreateProgram /gone/k.cu %s/work/k.cu m.h %s/work/text\n"
                                "AddNameExpression k<2>\nCompileProgram -arch=sm_90\n"
                                "GetLoweredName k<2>\noutput GetCUBIN\n",
                                sandbox_root, sandbox_root);
    must_run("mkdir job && cd job && %s && rmdir ../job", script_command(&nvrtc_12, script, true));
    expect_prewarm("", 0, 1);
    setenv("ACCD_NVRTC", vendor_library(&nvrtc_13), 1);
    setenv("LD_LIBRARY_PATH", path_folder(&test_arena, vendor_library(&nvrtc_13)), 1);
    expect_prewarm("--current-toolchain", 1, 0);
    const long long compiles = counter("compiles");
    expect_as_plain(&nvrtc_13, script);
    cr_expect_eq(counter("compiles"), compiles);
}
