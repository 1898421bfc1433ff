/* accdctl's arguments, the choice of target, and the installed tree. */
#include "base/install.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(command);

#define SOURCE "float value(void) { return 11.5f; }" VALUE_KERNEL

static void expect_failure(const char *command, int status, const char *message)
{
    const struct ran ran = run("%s", command);
    cr_expect_eq(ran.status, status, "'%s' gave %d", command, ran.status);
    expect_contains(ran.output, message);
}

Test(command, mistakes_are_named)
{
    put_file("k.c", SOURCE);
    put_file("out", "precious");
    expect_failure("accdctl", 2, "compile");
    expect_failure("accdctl frobnicate", 2, "unknown command 'frobnicate'");
    expect_failure("accdctl compile -o out", 2, "no source file");
    expect_failure("accdctl compile k.c", 2, "add -o");
    expect_failure("accdctl compile k.c -o ./k.c", 2, "would replace a source");
    expect_failure("accdctl compile k.c -o out --bind f", 2, "ROUTINE=TARGET");
    expect_failure("accdctl compile k.c -o out --emit exe", 2, "module, ptx or ltoir");
    expect_failure("accdctl compile none.c -o out --arch host", 1,
                   "cannot read none.c: No such file");
    expect_failure("accdctl compile . -o out --arch host", 1, "Is a directory");
    expect_failure("truncate -s 300M big.c; accdctl compile big.c -o out --arch host", 1,
                   "255 MiB");
    expect_failure("accdctl compile k.c -o out --arch volta", 1, "unknown architecture 'volta'");
    expect_failure("accdctl compile k.c -o none/out --arch host", 1, "cannot write none/out");
    expect_failure("accdctl compile k.c -o out --arch host --bind g=h", 1, "no free function 'g'");
    expect_failure("accdctl compile k.c -o out --arch host --bind 'value=g) nohost bind(h'", 1,
                   "unexpected ')'");
    expect_failure("ACCD_MAX_SIZE=lots accdctl stats", 1, "ACCD_MAX_SIZE must be a size");
    expect_failure("ACCD_NVRTC=/none accdctl compile k.c -o out --arch sm_90", 3,
                   "cannot load NVRTC");
    expect_failure("ACCD_CC=nonesuch accdctl compile k.c -o out --arch host", 3, "'nonesuch'");
    cr_expect_str_eq(get_file("out").data, "precious");
}

Test(command, source_text_cannot_steer_the_terminal)
{
    put_file("k.c", "#pragma acc routine seq bind(\"\033[2J\")\nvoid f(void);\n");
    const struct ran ran = run("accdctl compile k.c --arch host -o out");
    expect_contains(ran.output, "?[2J");
    expect_lacks(ran.output, "\033");
}

Test(command, output_goes_to_files_links_and_pipes)
{
    put_file("k.c", SOURCE);
    put_file("real", "old");
    must_run("ln -s real link && accdctl compile k.c --arch host -o link && test -L link");
    must_run("accdctl compile k.c --arch host -o - | cmp - real");
    cr_expect(yields("host", "real", 11.5f));
    cr_expect_str_eq(must_run("ls -A"), "k.c\nlink\nreal\n");
}

Test(command, a_deleted_working_folder_is_no_obstacle)
{
    put_file("k.c", SOURCE);
    const char *here = format("%s/work", sandbox_root);
    for (int i = 0; i < 2; i++)
        must_run("mkdir gone && cd gone && rmdir ../gone && accdctl compile %s/k.c --arch host -o "
                 "%s/out",
                 here, here);
    cr_expect_eq(counter("hits"), 1);
}

static const char *chosen_arch(const char *variables, const char *arguments)
{
    const char *output =
        must_run("%s accdctl compile -v /dev/null -o out %s", variables, arguments);
    return arena_copy(&test_arena, output, strcspn(output, ":"));
}

Test(command, without_a_gpu_the_default_is_the_host)
{
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    setenv("ROCR_VISIBLE_DEVICES", "", 1);
    cr_expect_str_eq(chosen_arch("", ""), "host");
    cr_expect_str_eq(chosen_arch("ACCD_DISABLE=1", ""), "host");
    expect_failure("ACC_DEVICE_TYPE=nvidia accdctl compile /dev/null -o out", 1, "no nvidia GPU");
    expect_failure("ACC_DEVICE_TYPE=tpu accdctl compile /dev/null -o out", 1,
                   "'tpu' in ACC_DEVICE_TYPE");
    expect_failure("accdctl compile /dev/null -o out --device-type radeon --arch sm_90", 1,
                   "not of the device type");
}

Test(command, with_a_gpu_the_default_is_its_architecture)
{
    need_compiler("sm_90");
    setenv("LD_LIBRARY_PATH", install_path(&test_arena, "tests/fake-driver"), 1);
    cr_expect_str_eq(chosen_arch("", ""), "sm_80");
    cr_expect_str_eq(chosen_arch("ACC_DEVICE_NUM=1", ""), "sm_90");
    cr_expect_str_eq(chosen_arch("ACC_DEVICE_TYPE=' HOST '", ""), "host");
    cr_expect_str_eq(chosen_arch("ACC_DEVICE_TYPE=host", "--device-type NVIDIA"), "sm_80");
    cr_expect_str_eq(chosen_arch("ACC_DEVICE_TYPE=host", "--arch SM_90"), "sm_90");
    expect_failure("ACC_DEVICE_NUM=2 accdctl compile /dev/null -o out", 1, "the last GPU is 1");
}

Test(command, hiprtc_is_found_without_being_named)
{
    const char *library = getenv("ACCD_HIPRTC");
    need(library != NULL, "a hiprtc in ACCD_HIPRTC");
    const char *folder = path_folder(&test_arena, library ? library : "");
    unsetenv("ACCD_HIPRTC");
    cr_expect_str_eq(chosen_arch(format("ROCM_PATH=%s/..", folder), "--arch gfx1100"), "gfx1100");
    cr_expect_str_eq(chosen_arch(format("CONDA_PREFIX=%s/..", folder), "--arch gfx942"), "gfx942");
}

Test(command, the_installed_tree_works_from_any_prefix)
{
    put_file("k.c", SOURCE);
    must_run("cmake --install '%s' --prefix first && mv first 'moved prefix'",
             install_path(&test_arena, ""));
    must_run("cc '" SOURCE_FOLDER "/examples/run_on_host.c' -I'moved prefix/include' -L'moved "
             "prefix/lib' -laccd -ldl " SANITIZER_FLAGS " -o program");
    for (int i = 0; i < 2; i++)
        expect_contains(must_run("LD_LIBRARY_PATH='moved prefix/lib' ./program '" SOURCE_FOLDER
                                 "/examples/normalize.c'"),
                        "(0.6, 0, 0.8)");
    cr_expect_eq(counter("hits"), 1);
    expect_contains(must_run("readlink /proc/%d/exe", daemon_pid()), "moved prefix/bin/accd");
    must_run("'moved prefix/bin/accdctl' compile k.c --arch host -o out");
}

Test(command, stats_are_readable)
{
    put_file("k.c", SOURCE);
    must_run("for i in 1 2 3 4; do accdctl compile k.c --arch host -o out; done");
    const char *table = must_run("accdctl stats");
    expect_contains(table, "3 (75.0%)");
    expect_contains(table, "of 5.0 GiB");
    expect_contains(table, format("%s/cache", sandbox_root));
}

Test(command, the_manual_has_every_setting_and_counter)
{
    const char *manual = get_file(SOURCE_FOLDER "/docs/operation.md").data;
    expect_contains(manual, must_run("accd --settings"));
    string_list names = {0};
    string_split(&test_arena, must_run("accdctl stats --json | grep '^  \"' | cut -d'\"' -f2"),
                 "\n", &names);
    cr_assert_gt(names.count, 8);
    FOR_EACH(name, names)
        cr_expect(strstr(manual, format("`%s`", *name)), "the manual lacks %s", *name);
}
