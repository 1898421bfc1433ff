/* A hit is what the compiler would produce now. */
#include <signal.h>

#include "tests/tools/asking.h"

SANDBOX_SUITE(cache);

#define USES_VALUE "float value(void) { return VALUE; }" VALUE_KERNEL

static void expect_compile(const char *arch, const char *arguments, const char *origin, float value)
{
    const char *actual = origin_of("--arch %s -o module %s", arch, arguments);
    cr_expect_str_eq(actual, origin, "'%s' for %g: %s, not %s", arguments, (double)value, actual,
                     origin);
    cr_expect(yields(arch, "module", value), "'%s' does not give %g", arguments, (double)value);
}

EVERY_TARGET_TEST(cache, a_hit_survives_the_daemons_death)
{
    put_file("k.c", "#warning mind this\n#define VALUE 11.5f\n" USES_VALUE);
    const char *cold = must_run("accdctl compile k.c --arch %s -o cold", arch);
    kill_daemon(SIGKILL);
    expect_contains(cold, "mind this");
    cr_expect_str_eq(must_run("accdctl compile k.c --arch %s -o warm && cmp cold warm", arch),
                     cold);
    kill_daemon(SIGKILL);
    cr_expect_eq(counter("requests"), 2);
    cr_expect_eq(counter("hits"), 1);
    cr_expect_eq(counter("misses"), 1);
    cr_expect_eq(counter("compiles"), 1);
    cr_expect_eq(counter("entries"), 1);
    cr_expect_gt(counter("bytes"), 0);
    cr_expect_eq(counter("remote_hits") + counter("bypasses"), 0);
}

static void rewrite_keeping_size_and_mtime(const char *path, const char *text)
{
    must_run("touch -r %s time", path);
    put_file(path, text);
    must_run("touch -r time %s", path);
}

EVERY_TARGET_TEST(cache, an_edited_header_is_a_miss)
{
    put_file("k.c", "#include <outer.h>\n" USES_VALUE);
    put_file("inc/outer.h", "#include \"deep/inner.h\"\n");
    put_file("inc/deep/inner.h", "#define VALUE 11.5f\n");
    expect_compile(arch, "k.c -Iinc", "miss", 11.5f);
    expect_compile(arch, "k.c -Iinc", "hit", 11.5f);
    /* Once while the stamps are too new to be trusted, and once after they have been. */
    rewrite_keeping_size_and_mtime("inc/deep/inner.h", "#define VALUE 22.5f\n");
    expect_compile(arch, "k.c -Iinc", "miss", 22.5f);
    let_files_settle();
    expect_compile(arch, "k.c -Iinc", "hit", 22.5f);
    expect_compile(arch, "k.c -Iinc", "hit", 22.5f);
    rewrite_keeping_size_and_mtime("inc/deep/inner.h", "#define VALUE 33.5f\n");
    expect_compile(arch, "k.c -Iinc", "miss", 33.5f);

    put_file("inc/deep/inner.h", "#define VALUE 11.5f\n");
    expect_compile(arch, "k.c -Iinc", "hit", 11.5f);
    cr_expect_eq(counter("requests"), 7, "asking again is not another request");
    cr_expect_eq(counter("hits"), 4);
    cr_expect_eq(counter("compiles"), 3);
}

EVERY_TARGET_TEST(cache, a_new_header_that_shadows_is_a_miss)
{
    const char *arguments = "k.c -Inot/yet -Ilinked -Ifirst -Ilast";
    put_file("k.c", "#include \"sub/h.h\"\n#if __has_include(\"extra.h\")\n#undef VALUE\n#define "
                    "VALUE 66.5f\n#endif\n" USES_VALUE);
    put_file("last/sub/h.h", "#define VALUE 11.5f\n");
    must_run("mkdir -p first/sub linked/sub && ln -s ../../elsewhere/h.h linked/sub/h.h");
    let_files_settle();
    expect_compile(arch, arguments, "miss", 11.5f);
    put_file("first/sub/unrelated.h", "");
    expect_compile(arch, arguments, "hit", 11.5f);

    static const char *const shadows[] = {"first/sub/h.h", "elsewhere/h.h", "not/yet/sub/h.h",
                                          "sub/h.h"};
    for (size_t i = 0; i < COUNT_OF(shadows); i++) {
        put_file(shadows[i], format("#define VALUE %zu.5f\n", 20 + i));
        expect_compile(arch, arguments, "miss", 20.5f + (float)i);
    }
    put_file("last/extra.h", "");
    expect_compile(arch, arguments, "miss", 66.5f);
    must_run("rm last/extra.h");
    expect_compile(arch, arguments, "hit", 23.5f);
}

EVERY_TARGET_TEST(cache, each_folder_gets_its_own_headers)
{
    static const char *const folders[] = {"a", "b", "same-as-a"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        put_file(format("%s/k.c", folders[i]), "#include \"h.h\"\n" USES_VALUE);
        put_file(format("%s/h.h", folders[i]), format("#define VALUE %zu.5f\n", 30 + i % 2));
    }
    let_files_settle();
    for (size_t i = 0; i < 2 * COUNT_OF(folders); i++) {
        cr_assert_eq(chdir(format("%s/work/%s", sandbox_root, folders[i % 3])), 0);
        expect_compile(arch, "k.c", i < 2 ? "miss" : "hit", 30.5f + (float)(i % 3 % 2));
    }
    /* Debug information names the folder. */
    const char *debug = is_nvidia(arch) ? "k.c -- -lineinfo" : "k.c -- -g";
    expect_compile(arch, debug, "miss", 30.5f);
    expect_compile(arch, debug, "hit", 30.5f);
    cr_assert_eq(chdir("../a"), 0);
    expect_compile(arch, debug, "miss", 30.5f);
    /* NVIDIA's also has the files' modification times. */
    must_run("touch -d 2001-01-01 h.h");
    expect_compile(arch, "k.c", "hit", 30.5f);
    expect_compile(arch, debug, is_nvidia(arch) ? "miss" : "hit", 30.5f);
}

GPU_TEST(cache, two_names_for_one_file_matter)
{
    put_file(
        "k.c",
        "float value(void) { return 40.5f\n#include \"a.h\"\n#include \"b.h\"\n; }" VALUE_KERNEL);
    put_file("a.h", "#pragma once\n+ 1\n");
    must_run("ln a.h b.h");
    expect_compile(arch, "k.c", "miss", 41.5f);
    must_run("rm b.h && cp a.h b.h");
    expect_compile(arch, "k.c", "miss", 42.5f);
}

Test(cache, everything_in_the_request_is_in_the_key)
{
    need_compiler("sm_90");
    put_file("k.c", "float f(void) { return VALUE; }\nfloat g(void) { return 9.5f; }\nfloat "
                    "value(void) { return f(); }" VALUE_KERNEL);
    expect_compile("sm_80", "k.c -DVALUE=1.25f", "miss", 1.25f);
    expect_compile("sm_90", "k.c -DVALUE=1.25f", "miss", 1.25f);
    cr_expect_eq(counter("entries"), 2);
    expect_contains(must_run("cuobjdump -sass module"), "sm_90");
    expect_compile("sm_90", "k.c -DVALUE=2.25f", "miss", 2.25f);
    expect_compile("sm_90", "k.c -DVALUE=2.25f --bind f=g", "miss", 9.5f);
    expect_compile("sm_80", "k.c -DVALUE=1.25f", "hit", 1.25f);
}

Test(cache, a_variable_that_adds_flags_is_in_the_key)
{
    need_compiler("gfx90a");
    put_file("k.c", "#ifndef VALUE\n#define VALUE 11.5f\n#endif\n" USES_VALUE);
    expect_compile("gfx90a", "k.c", "miss", 11.5f);
    setenv("SOMETHING_ELSE", "1", 1);
    expect_compile("gfx90a", "k.c", "hit", 11.5f);
    setenv("HIPRTC_COMPILE_OPTIONS_APPEND", "-DVALUE=22.5f", 1);
    expect_compile("gfx90a", "k.c", "miss", 22.5f);
}

Test(cache, a_variable_that_adds_folders_is_in_the_key)
{
    put_file("k.c", "#include <h.h>\n" USES_VALUE);
    for (int i = 0; i < 2; i++) {
        put_file(format("%d/h.h", i), format("#define VALUE 5%d.5f\n", i));
        setenv("CPATH", format("%d", i), 1);
        expect_compile("host", "k.c", "miss", 50.5f + (float)i);
    }
}

Test(cache, a_rebuilt_library_of_the_same_version_is_a_miss)
{
    need_compiler("sm_90");
    put_file("k.c", "#define VALUE 11.5f\n" USES_VALUE);
    expect_compile("sm_90", "k.c", "miss", 11.5f);
    /* conda's NVRTC brings its own C++ libraries, which are part of the compiler. */
    must_run("mkdir -p toolkit/lib && for parent in $(pgrep -P %d); do "
             "grep -Eo '/.*lib(nvrtc|stdc|gcc_s).*' /proc/$parent/maps; done | sort -u | "
             "xargs cp -t toolkit/lib && "
             "ldconfig -n toolkit/lib",
             daemon_pid());
    unsetenv("ACCD_NVRTC");
    setenv("CUDA_HOME", "toolkit", 1);
    expect_compile("sm_90", "k.c", "hit", 11.5f);
    must_run("printf x >> $(ls toolkit/lib/libnvrtc.so.* | head -1)");
    expect_compile("sm_90", "k.c", "miss", 11.5f);
    let_files_settle();
    expect_compile("sm_90", "k.c", "hit", 11.5f);
    kill_daemon(SIGKILL);
    must_run("printf x >> $(ls toolkit/lib/libnvrtc-builtins.so.* | head -1)");
    expect_compile("sm_90", "k.c", "miss", 11.5f);
}

Test(cache, a_changed_host_compiler_is_a_miss)
{
    put_file("k.c", USES_VALUE);
    put_file("late/mycc", "#!/bin/sh\nexec cc -DVALUE=11.5f \"$@\"\n");
    must_run("chmod +x late/mycc");
    setenv("PATH", format("early:late:%s", getenv("PATH")), 1);
    setenv("ACCD_CC", "mycc", 1);
    let_files_settle();
    expect_compile("host", "k.c", "miss", 11.5f);
    expect_compile("host", "k.c", "hit", 11.5f);
    rewrite_keeping_size_and_mtime("late/mycc", "#!/bin/sh\nexec cc -DVALUE=22.5f \"$@\"\n");
    expect_compile("host", "k.c", "miss", 22.5f);
    must_run("mkdir early && sed s/22/33/ late/mycc > early/mycc && chmod +x early/mycc");
    expect_compile("host", "k.c", "miss", 33.5f);
    put_file("early/as", "#!/bin/sh\necho 'error: another assembler' >&2; exit 1\n");
    expect_contains(run("chmod +x early/as; accdctl compile k.c --arch host -o module").output,
                    "another assembler");
}

Test(cache, a_compiler_that_hides_its_reads_is_not_cached)
{
    put_file("k.c", "#define VALUE 11.5f\n" USES_VALUE);
    put_file("mycc", "#!/bin/sh\nunset LD_PRELOAD\nexec cc \"$@\"\n");
    must_run("chmod +x mycc");
    setenv("ACCD_CC", "./mycc", 1);
    expect_compile("host", "k.c", "uncached", 11.5f);
    cr_expect_eq(counter("bypass_unrecorded"), 1);
}

Test(cache, a_static_program_in_the_compiler_is_not_cached)
{
    put_file("k.c", USES_VALUE);
    put_file("wrapper.c", "#include <unistd.h>\nint main(int n, char **v) { (void)n; *v = \"cc\"; "
                          "return execvp(\"cc\", v); }\n");
    must_run("cc -static wrapper.c -o wrapper");
    setenv("ACCD_CC", "./wrapper", 1);
    expect_compile("host", "k.c -DVALUE=11.5f", "uncached", 11.5f);
    cr_expect_eq(counter("bypass_unrecorded"), 1);
}

Test(cache, a_link_that_moves_to_another_installation_is_a_miss)
{
    put_file("k.c", "#include <h.h>\n" USES_VALUE);
    for (int i = 1; i <= 2; i++) {
        put_file(format("v%d/cc", i),
                 "#!/bin/sh\nreal=$(readlink -f \"$0\")\nexec cc -I\"${real%/*}\" \"$@\"\n");
        put_file(format("v%d/h.h", i), format("#define VALUE %d.25f\n", i));
        must_run("chmod +x v%d/cc && ln -sf v%d/cc current", i, i);
        setenv("ACCD_CC", "./current", 1);
        expect_compile("host", "k.c", "miss", (float)i + 0.25f);
    }
    /* A new stamp alone neither loses the entries nor stops new ones. */
    must_run("touch v2/cc");
    expect_compile("host", "k.c", "hit", 2.25f);
    expect_compile("host", "k.c -DNEW", "miss", 2.25f);
}

/* Compilers drop an -I that is the same folder as another, and look nothing up under its name. */
EVERY_TARGET_TEST(cache, two_names_for_one_folder_matter)
{
    const char *arguments = format("k.c -I%s/work/a -I. -I../lib", sandbox_root);
    put_file("lib/h.h", "#define VALUE 11.5f\n");
    put_file("b/h.h", "#define VALUE 22.5f\n");
    for (int i = 0; i < 2; i++) {
        const char *folder = format("%s/work/%c", sandbox_root, 'a' + i);
        put_file(format("%s/k.c", folder), "#include <h.h>\n" USES_VALUE);
        cr_assert_eq(chdir(folder), 0);
        expect_compile(arch, arguments, "miss", i ? 22.5f : 11.5f);
    }
    must_run("rm h.h && ln -s ../a link");
    expect_compile(arch, "k.c -I../a -Ilink -I../lib", "miss", 11.5f);
    put_file("other/h.h", "#define VALUE 33.5f\n");
    must_run("ln -sfn other link");
    expect_compile(arch, "k.c -I../a -Ilink -I../lib", "miss", 33.5f);
}

Test(cache, a_header_edited_during_the_compile_is_not_cached)
{
    put_file("k.c", "#include \"h.h\"\n" USES_VALUE);
    put_file("h.h", "#define VALUE 11.5f\n");
    /* It stops itself once the header has been read. */
    put_file("mycc",
             "#!/bin/sh\ncc \"$@\" || exit\ncase \"$*\" in *-DEDIT*) kill -STOP $$;; esac\n");
    must_run("chmod +x mycc");
    setenv("ACCD_CC", "./mycc", 1);
    const pid_t client = start("exec accdctl compile k.c --arch host -o module -DEDIT 2>log");
    pid_t stopped;
    await((stopped = (pid_t)strtol(run("pgrep -r T -f %s", sandbox_root).output, NULL, 10)));
    put_file("h.h", "#define VALUE 22.5f\n");
    kill(stopped, SIGCONT);
    cr_expect_eq(finish(client), 0);
    expect_contains(get_file("log").data, "overlapped a change");
    cr_expect_eq(counter("bypass_unstable_input"), 1);
    cr_expect_eq(counter("entries"), 0);
}

EVERY_TARGET_TEST(cache, the_clock_is_not_cached)
{
    static const char *const uses[] = {"__TIME__", "JOIN(__DA, TE__)", "__TIMESTAMP__"};
    const size_t count =
        is_nvidia(arch) ? COUNT_OF(uses) - 1 : COUNT_OF(uses); /* NVRTC lacks the last */
    for (size_t i = 0; i < count; i++) {
        put_file("h.h",
                 format("#define JOIN(a, b) a##b\nfloat value(void) { return %s[7]; }\n", uses[i]));
        put_file("k.c", "#include \"h.h\"\n" VALUE_KERNEL);
        cr_expect_str_eq(origin_of("k.c --arch %s -o module", arch), "uncached", "%s", uses[i]);
    }
    cr_expect_eq(counter("bypass_clock"), (long long)count);
    put_file("h.h", "#define UNUSED __TIME__\nfloat value(void) { return 1; } /* __DATE__ */\n");
    cr_expect_str_eq(origin_of("k.c --arch %s -o module", arch), "miss");
}

Test(cache, an_option_that_writes_a_file_runs_every_time)
{
    put_file("k.c", "#define VALUE 11.5f\n" USES_VALUE);
    for (int i = 0; i < 2; i++) {
        expect_compile("host", "k.c -- -Wl,-Map=link.map", "uncached", 11.5f);
        cr_expect_eq(unlink("link.map"), 0);
    }
    cr_expect_eq(counter("bypass_side_effect"), 2);
}

EVERY_TARGET_TEST(cache, errors_are_cached_with_their_logs)
{
    put_file("k.c", "#include \"h.h\" /* out of memory */\n" USES_VALUE);
    const struct ran cold = run("accdctl compile k.c --arch %s -o module", arch);
    const struct ran warm = run("accdctl compile k.c --arch %s -o module", arch);
    cr_expect(cold.status == 1 && warm.status == 1);
    cr_expect_str_eq(warm.output, cold.output);
    cr_expect_eq(counter("compiles"), 1);
    put_file("h.h", "#define VALUE 11.5f\n");
    expect_compile(arch, "k.c", "miss", 11.5f);
}

Test(cache, damage_is_repaired)
{
    put_file("k.c", "#define VALUE 11.5f\n" USES_VALUE);
    expect_compile("host", "k.c", "miss", 11.5f);
    execute_sql("UPDATE payloads SET result = substr(result, 1, length(result) - 9)");
    expect_compile("host", "k.c", "miss", 11.5f);
    expect_compile("host", "k.c", "hit", 11.5f);
    cr_expect_eq(counter("damaged"), 1);
    cr_expect_eq(counter("entries"), 1);

    kill_daemon(SIGTERM);
    must_run("yes | head -c 20000 > ../cache/cache.db");
    expect_compile("host", "k.c", "miss", 11.5f);
    expect_compile("host", "k.c", "hit", 11.5f);
    must_run("test -s ../cache/cache.db.damaged && rm -r ../cache");
    expect_compile("host", "k.c", "miss", 11.5f);
    expect_compile("host", "k.c", "hit", 11.5f);
}

Test(cache, a_newer_database_is_left_alone)
{
    put_file("k.c", "#define VALUE 11.5f\n" USES_VALUE);
    expect_compile("host", "k.c", "miss", 11.5f);
    kill_daemon(SIGTERM);
    execute_sql("PRAGMA user_version = 1000");
    must_run("cp ../cache/cache.db before");
    expect_contains(must_run("accdctl compile k.c --arch host -o module"),
                    "a newer version of accd");
    kill_daemon(SIGTERM);
    must_run("cmp ../cache/cache.db before");
}

Test(cache, a_folder_that_others_can_write_to_is_not_used)
{
    put_file("k.c", "#define VALUE 11.5f\n" USES_VALUE);
    must_run("mkdir -m 777 ../cache");
    expect_contains(must_run("accdctl compile k.c --arch host -o module"),
                    "others can write to it");
    cr_expect_str_empty(must_run("ls ../cache"));
    must_run("chmod 700 ../cache");
    await(count_in_log("stopping") > 0);
    expect_compile("host", "k.c", "miss", 11.5f);
}

Test(cache, the_cap_evicts_what_was_used_least_recently)
{
    setenv("ACCD_MAX_SIZE", "1 MiB", 1);
    for (int i = 0; i < 8; i++) {
        put_bulky_source(i, 300);
        cr_expect_str_eq(origin_of("%d.c --arch host -o module", i), "miss");
        cr_expect_str_eq(origin_of("0.c --arch host -o module"), "hit");
    }
    cr_expect_str_eq(origin_of("7.c --arch host -o module"), "hit");
    cr_expect_eq(counter("entries"), 3);
    cr_expect_eq(counter("evictions"), 5);
    cr_expect_leq(counter("bytes"), 1 << 20);
    cr_expect_lt(strtol(must_run("du -sk ../cache"), NULL, 10), 1024 + 256);

    put_bulky_source(8, 1100);
    cr_expect_str_eq(origin_of("8.c --arch host -o module"), "uncached");
    cr_expect_eq(counter("entries"), 3);

    kill_daemon(SIGTERM);
    setenv("ACCD_MAX_SIZE", "0", 1);
    cr_expect_str_eq(origin_of("7.c --arch host -o module"), "hit");
    kill_daemon(SIGTERM);
    setenv("ACCD_MAX_SIZE", "400k", 1);
    await(counter("entries") == 1);
    await(strtol(must_run("du -sk ../cache"), NULL, 10) < 400 + 256);
    cr_expect_str_eq(origin_of("7.c --arch host -o module"), "hit");
}
