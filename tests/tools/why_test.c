/* accdctl why, for each kind of cause. */
#include <signal.h>
#include <stdlib.h>

#include "cache/counters.h"
#include "tests/preload/scripts.h"
#include "tests/tools/asking.h"

static void enter(void)
{
    sandbox_enter();
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE 1\n");
}

TestSuite(why, .init = enter, .fini = sandbox_leave, .timeout = 300);

/* The latest event must have this one cause. */
static void expect_cause(const char *cause, const char *text)
{
    const json_t *event = member(ask_json("why"), "events.0");
    const char *plain = must_run("accdctl why -n 1");
    cr_expect_str_eq(text_at(event, "causes.0.cause"), cause, "not %s:\n%s", cause, plain);
    cr_expect_eq(length_at(event, "causes"), 1, "%s", plain);
    expect_contains(plain, text);
}

static void expect_miss(const char *arguments, const char *cause, const char *text)
{
    expect_host("miss", arguments);
    expect_cause(cause, text);
}

Test(why, files)
{
    expect_contains(must_run("accdctl why"), "No miss or bypass");
    must_run("mkdir first second && mv h.h second");
    const char *arguments = "k.c -Ifirst -Isecond";
    expect_miss(arguments, "never_seen", "never seen");
    const char *first = latest_entry();
    expect_host("hit", arguments);
    cr_expect_eq(length_at(ask_json("why"), "events"), 1);

    put_file("second/h.h", "#define VALUE 2\n");
    expect_miss(arguments, "file", "second/h.h changed");
    cr_expect_str_eq(text_at(ask_json("why"), "events.0.nearest"), first);
    cr_expect_str_eq(text_at(ask_json("why"), "events.0.entry"), latest_entry());
    put_file("first/h.h", "#define VALUE 3\n");
    expect_miss(arguments, "file", "first/h.h now exists");
    must_run("rm first/h.h && echo >>second/h.h");
    expect_miss(arguments, "file", "first/h.h is gone");
}

Test(why, what_the_request_says)
{
    put_file("k.c", "#include \"h.h\"\nfloat a(void) { return 1; }\nfloat b(void) { return 2; }\n"
                    "#pragma acc routine seq\nfloat value(void) { return VALUE; }\n");
    expect_host("miss", "k.c -DN=1 -DM");
    expect_miss("k.c -DN=2 -DM", "option", "the option -DN=2 was -DN=1");
    expect_miss("k.c -DM -DN=2", "option", "the options are in another order");
    expect_miss("k.c -DN=2", "option", "the option -DM is gone");
    expect_miss("k.c -DN=2 --bind value=a", "binding", "the binding value=a is new");
    expect_miss("k.c -DN=2 --bind value=b", "binding", "value=b was value=a");
    must_run("cp k.c other.c");
    expect_miss("other.c -DN=2", "name", "the name other.c was k.c");
    must_run("sed -i 's/return 2/return 7/' other.c");
    expect_miss("other.c -DN=2", "source", "line 3: `float b(void) { return 7; }` was `");
    cr_expect_eq(length_at(ask_json("why other"), "events"), 2);
    cr_expect_eq(length_at(ask_json("why 'k.*' -n 4"), "events"), 4);
    must_run("echo '/* more */' >>other.c");
    expect_miss("other.c -DN=2", "source", "line 6: `/* more */` is new");
    must_run("sed -i 's/$/\\r/' other.c");
    expect_miss("other.c -DN=2", "source", "line 1: the line ends differently");
}

Test(why, the_target)
{
    need_compiler("sm_90");
    must_run("accdctl compile k.c --arch sm_90 -o module && "
             "accdctl compile k.c --arch sm_80 -o module");
    expect_cause("arch", "the architecture sm_80 was sm_90");
    must_run("accdctl compile k.c --arch sm_80 --emit ptx -o module");
    expect_cause("call", "this is a compile to PTX");
}

Test(why, the_compiler_and_its_environment)
{
    put_file("mycc", "#!/bin/sh\nexec cc \"$@\"\n");
    must_run("chmod +x mycc");
    setenv("ACCD_CC", "./mycc", 1);
    expect_host("miss", "k.c -DA");
    expect_host("miss", "k.c -DB");
    must_run("echo '# rebuilt' >>mycc");
    expect_miss("k.c -DA", "compiler", "another build");
    /* An entry of the new compiler is as near, but is not the reason. */
    expect_miss("k.c -DB", "compiler", "another build");
    setenv("CPATH", "/nowhere", 1);
    expect_miss("k.c -DB", "variable", "the variable CPATH=/nowhere is new");
    setenv("PATH", format("%s:/%0200d:/last", getenv("PATH"), 0), 1);
    expect_host("miss", "k.c -DB");
    setenv("PATH", format("%s-but-one", getenv("PATH")), 1);
    expect_miss("k.c -DB", "variable", "/last-but-one` was `");
}

Test(why, the_working_folder)
{
    expect_host("miss", "k.c -- -g");
    must_run("mkdir elsewhere && cp k.c h.h elsewhere");
    cr_assert_eq(chdir("elsewhere"), 0);
    expect_miss("k.c -- -g", "folder", format("%s/work/elsewhere was ", sandbox_root));
}

Test(why, entries_that_have_left)
{
    setenv("ACCD_MAX_SIZE", "500K", 1);
    for (int i = 0; i < 2; i++) {
        put_bulky_source(i, 300);
        expect_host("miss", format("%d.c", i));
    }
    expect_miss("0.c", "evicted", "evicted");
    must_run("accdctl prune %s", latest_entry());
    expect_miss("0.c", "pruned", "pruned");
    execute_sql("UPDATE payloads SET result = substr(result, 2)");
    kill_daemon(SIGTERM);
    expect_miss("0.c", "damaged", "damaged");
    must_run("accdctl clear");
    expect_miss("0.c", "cleared", "since the cache was cleared");
}

Test(why, bypasses_and_failures)
{
    put_file("clock.c", "const char *now = __TIME__;\n");
    for (int i = 0; i < 3; i++)
        expect_host("uncached", "clock.c");
    expect_cause("bypass", "3 times");
    const json_t *report = ask_json("why");
    cr_expect_eq(length_at(report, "events"), 1);
    cr_expect_str_eq(text_at(report, "events.0.causes.0.subject"), "bypass_clock");

    must_run("mkfifo fifo");
    put_file("hangs.c", "#include \"fifo\"\n");
    run("ACCD_TIME_LIMIT=200ms accdctl compile hangs.c --arch host -o module");
    expect_cause("failure", "failure hangs.c");
}

static void intercept(const struct vendor *vendor, const char *program, const char *rest)
{
    script_output(vendor, format("CreateProgram %s\n%sCompileProgram -arch sm_90\n", program, rest),
                  true);
}

Test(why, intercepted_calls)
{
    put_file("k.cu",
             "#include \"m.h\"\ntemplate <int N> __global__ void k(int *p) { *p = N + M; }");
    put_file("text", "#define M 1\n");
    intercept(&nvrtc_12, "k.cu k.cu m.h text", "");
    cr_expect_str_eq(text_at(ask_json("why"), "events.0.arch"), "sm_90");
    put_file("text", "#define M 2\n");
    intercept(&nvrtc_12, "k.cu k.cu m.h text", "");
    expect_cause("header", "the in-memory header m.h changed");
    intercept(&nvrtc_12, "k.cu k.cu m.h text", "AddNameExpression k<1>\n");
    expect_cause("name_expression", "k<1> is new");
    intercept(&nvrtc_13, "k.cu k.cu m.h text", "");
    expect_cause("compiler", "NVRTC 13.0 was NVRTC 12.9");
    put_file("k.cu",
             "extern \"C\" __global__ void quite_another(float *x, float *y) { *x *= *y; }");
    intercept(&nvrtc_13, "k.cu k.cu", "");
    expect_cause("never_seen", "never seen");

    for (int i = 0; i < 2; i++)
        script_output(&nvrtc_13, compile_script(&nvrtc_13, "k.cu", "--time=times.csv"), true);
    expect_cause("bypass", "an option keeps state or writes files: --time=times.csv");
    const json_t *event = member(ask_json("why K.CU"), "events.0");
    cr_expect_str_eq(text_at(event, "causes.0.subject"), "bypass_option");
    cr_expect_eq(number_at(event, "count"), 2);
    must_run("accdctl clear");
    cr_expect_eq(length_at(ask_json("why"), "events"), 0);
}

Test(why, the_latest_bypasses_in_programs_are_kept_and_a_torn_one_is_skipped)
{
    must_run("accdctl why");
    struct counters *counters = counters_open(getenv("ACCD_CACHE_DIR"));
    for (int i = 0; i < 3 * BYPASSES_KEPT; i++) {
        struct bypass bypass = {COUNTER_bypass_no_daemon};
        snprintf(bypass.command, sizeof bypass.command, "job%d", i % 2 ? i : 0);
        bypasses_add(&counters->bypasses, &bypass);
    }
    const json_t *report = ask_json("why -n 0");
    cr_expect_eq(length_at(report, "events"), BYPASSES_KEPT);
    cr_expect_str_eq(text_at(report, "events.0.name"), format("job%d", 3 * BYPASSES_KEPT - 1));
    cr_expect_eq(number_at(report, "events.1.count"), 3 * BYPASSES_KEPT / 2);
    counters->bypasses.notes[0].bypass.name[0] = 'x';
    cr_expect_eq(length_at(ask_json("why -n 0"), "events"), BYPASSES_KEPT - 1);
    counters_close(counters);
}
