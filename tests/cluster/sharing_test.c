/* What one node takes from another, and what it must not. */
#include <signal.h>

#include "remote/layout.h"
#include "tests/cluster/cluster.h"
#include "tests/preload/scripts.h"
#include "tests/support/random.h"

CLUSTER_SUITE(sharing);

enum { NODES = 4, RANKS = 3, KERNELS = 3 };

/* Returns how many compiles it took. */
static long long run_cold_job(void)
{
    for (int i = 0; i < KERNELS; i++)
        put_file(format("%d.c", i), format("float value(void) { return %d; }\n", i));
    pid_t ranks[NODES * RANKS];
    for (unsigned i = 0; i < COUNT_OF(ranks); i++) {
        use_node(i % NODES);
        ranks[i] = start(
            "for k in $(seq 0 %d); do accdctl compile $k.c --arch host -o %u-$k || exit; done",
            KERNELS - 1, i);
    }
    for (unsigned i = 0; i < COUNT_OF(ranks); i++) {
        cr_assert_eq(finish(ranks[i]), 0);
        for (int k = 0; k < KERNELS; k++)
            cr_expect(yields("host", format("%u-%d", i, k), (float)k));
    }
    cr_expect_eq(counter_of_all_nodes("requests"), (long long)NODES * RANKS * KERNELS);
    return counter_of_all_nodes("compiles");
}

static void expect_one_compile_for_each_kernel(void)
{
    cr_expect_eq(run_cold_job(), KERNELS);
    cr_expect_eq(counter_of_all_nodes("remote_hits"), (long long)(NODES - 1) * KERNELS);
    use_new_node();
    cr_expect_str_eq(origin_of("0.c --arch host -o later"), "hit");
    cr_expect_eq(counter("remote_requests"), 1);
    cr_expect_str_eq(origin_of("0.c --arch host -o later"), "hit");
    cr_expect_eq(counter("remote_requests"), 1, "the second hit is local");
}

Test(sharing, cold_nodes_compile_once_through_a_folder)
{
    use_folder();
    expect_one_compile_for_each_kernel();
    cr_expect_str_eq(must_run("ls -l ../config/accd | tail -n +2 | cut -c1-10"), "-rw-------\n",
                     "the nodes have made one key between them");
}

Test(sharing, cold_nodes_compile_once_through_webdav)
{
    use_nginx("");
    expect_one_compile_for_each_kernel();
    await(equals(must_run("find ../nginx/data -name '*.*'"), ""));
    cr_expect_eq(stored_objects().count, KERNELS);
}

Test(sharing, cold_nodes_compile_once_through_s3)
{
    use_s3();
    expect_one_compile_for_each_kernel();

    setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret", 1);
    const struct ran refused = run("accdctl remote check");
    cr_expect_eq(refused.status, 1);
    expect_contains(refused.output, "403 (SignatureDoesNotMatch)");
    expect_lacks(refused.output, "wrong-secret");

    unsetenv("AWS_ACCESS_KEY_ID");
    put_file("../.aws/credentials",
             "[other]\r\naws_access_key_id=no\r\n[default]\r\nregion = x\r\n"
             "aws_access_key_id = test-id\r\naws_secret_access_key = test-secret\r\n");
    const char *output = run("accdctl remote check").output;
    expect_contains(output, "writing  ok");
    output =
        run("ACCD_REMOTE='s3://none|endpoint=http://127.0.0.1:9000|read-only' accdctl remote check")
            .output;
    expect_contains(output, "NoSuchBucket");
}

static void enter_own_copy(const char *folder, const char *header)
{
    use_new_node();
    put_file(format("%s/%s/k.c", sandbox_root, folder), "#include <v.h>\n" VALUE_KERNEL);
    put_file(format("%s/%s/late/v.h", sandbox_root, folder),
             format("static float value(void) { return %s; }\n", header));
    cr_assert_eq(chdir(format("%s/%s", sandbox_root, folder)), 0);
}

GPU_TEST(sharing, headers_count_by_content)
{
    use_folder();
    const char *command = format("k.c --arch %s -o module -- -Iearly -Ilate", arch);
    enter_own_copy("a", "1.25");
    cr_expect_str_eq(origin_of("%s", command), "miss");

    enter_own_copy("same", "1.25");
    must_run("touch -d 2001-01-01 late/v.h");
    setenv("TMPDIR", "/var/tmp", 1);
    cr_expect_str_eq(origin_of("%s", command), "hit");
    must_run("cmp module ../a/module");

    enter_own_copy("edited", "2.25");
    must_run("touch -r ../a/late/v.h late/v.h");
    cr_expect_str_eq(origin_of("%s", command), "miss");
    cr_expect(yields(arch, "module", 2.25F));

    enter_own_copy("shadowed", "1.25");
    put_file("early/v.h", "static float value(void) { return 3.25; }\n");
    cr_expect_str_eq(origin_of("%s", command), "miss");
    cr_expect(yields(arch, "module", 3.25F));

    enter_own_copy("edited-too", "2.25");
    cr_expect_str_eq(origin_of("%s", command), "hit");
    cr_expect(yields(arch, "module", 2.25F));
    put_file("early/v.h", "static float value(void) { return 4.25; }\n");
    cr_expect_str_eq(origin_of("%s", command), "miss", "a fetched entry is checked like any other");
}

Test(sharing, a_remembered_header_is_read_again_once_it_changes)
{
    use_folder();
    put_file("v.h", "#define V 1\n");
    for (int i = 0; i < 2; i++) {
        put_file(format("%d.c", i), "#include \"v.h\"\nfloat value(void) { return V; }\n");
        cr_expect_str_eq(origin_of("%d.c --arch host -o module", i), "miss");
    }
    use_new_node();
    let_files_settle();
    cr_expect_str_eq(origin_of("0.c --arch host -o module"), "hit");
    must_run("cp -p v.h old && echo '#define V 2' >v.h && touch -r old v.h");
    cr_expect_str_eq(origin_of("1.c --arch host -o module"), "miss");
    cr_expect(yields("host", "module", 2));
}

Test(sharing, the_compiler_counts_by_content)
{
    use_folder();
    const char *library = vendor_library(&nvrtc_13);
    put_file("k.c", "static float value(void) { return 1.25; }" VALUE_KERNEL);
    must_run("mkdir first && cp -L %s %s/libnvrtc-builtins.so.13.0 first && cp -r first copy",
             library, path_folder(&test_arena, library));
    setenv("ACCD_NVRTC", "first/libnvrtc.so.13", 1);
    cr_expect_str_eq(origin_of("k.c --arch sm_90 -o module"), "miss");

    use_new_node();
    setenv("ACCD_NVRTC", "copy/libnvrtc.so.13", 1);
    cr_expect_str_eq(origin_of("k.c --arch sm_90 -o module"), "hit");

    use_new_node();
    must_run("echo rebuilt >>copy/libnvrtc.so.13");
    cr_expect_str_eq(origin_of("k.c --arch sm_90 -o module"), "miss");
}

COMPILER_TEST(sharing, an_unmodified_program_gets_the_vendors_bytes_and_log)
{
    use_folder();
    put_file("k.cu", "__global__ void k(int *p) { int unused; *p = 1; }\n");
    for (int node = 0; node < 2; node++) {
        use_new_node();
        expect_as_plain(vendor, compile_script(vendor, "k.cu", ""));
        cr_expect_eq(counter("remote_hits"), node);
    }
}

Test(sharing, a_result_that_names_its_folder_stays_with_that_folder)
{
    use_folder();
    for (const char *const *folder = STRINGS("a", "b"); *folder; folder++) {
        use_new_node();
        put_file(format("%s/k.c", *folder), "float value(void) { return 1; }\n");
        must_run(
            "cd %s && accdctl compile k.c --arch host -o module -- -g && grep -q work/%s module",
            *folder, *folder);
    }
}

Test(sharing, a_request_has_a_bounded_number_of_slots_and_the_oldest_goes)
{
    use_nginx("");
    put_file("k.c", "#include \"v.h\"\nfloat value(void) { return V; }\n");
    const int editions = LAYOUT_SLOT_COUNT + 2;
    for (int i = 1; i <= editions; i++) {
        put_file("v.h", format("#define V %d\n", i));
        cr_expect_str_eq(origin_of("k.c --arch host -o module"), "miss");
        await(counter("remote_uploads") == i);
    }
    cr_expect_eq(stored_objects().count, LAYOUT_SLOT_COUNT);
    use_new_node();
    for (int i = editions; i >= 2; i--) {
        put_file("v.h", format("#define V %d\n", i));
        cr_expect_str_eq(origin_of("k.c --arch host -o module"), i > 2 ? "hit" : "miss");
        cr_expect(yields("host", "module", (float)i));
    }
}

Test(sharing, nodes_always_get_the_module_of_their_own_header)
{
    use_folder();
    struct random random = {{7, 7, 7}};
    put_file("k.c", "#include \"v.h\"\nfloat value(void) { return V; }\n");
    for (int i = 0; i < 60; i++) {
        use_node((unsigned)random_below(&random, 3));
        const size_t value = random_below(&random, LAYOUT_SLOT_COUNT + 3);
        put_file("v.h", format("#define V %02zu.0\n", value));
        must_run("accdctl compile k.c --arch host -o module");
        cr_assert(yields("host", "module", (float)value), "at step %d", i);
    }
    cr_expect_gt(counter_of_all_nodes("remote_hits"), 0);
}

Test(sharing, every_store_is_read_and_only_writable_ones_are_written)
{
    use_nginx("");
    expect_origin(1, "miss");
    use_new_node();
    must_run(": >../nginx/requests");
    setenv("ACCD_REMOTE", format(NGINX_URL "/accd|read-only, %s/my store ~/second", sandbox_root),
           1);
    expect_origin(1, "hit");
    expect_origin(2, "miss");
    use_new_node();
    cr_expect_eq(count_requests("."), 2);
    cr_expect_eq(count_requests("GET"), 2);
    for (const char *const *store = STRINGS("my store", "second"); *store; store++) {
        use_new_node();
        setenv("ACCD_REMOTE", format("%s/%s", sandbox_root, *store), 1);
        expect_origin(2, "hit");
    }
}

Test(sharing, a_node_without_a_local_cache_still_shares)
{
    use_folder();
    setenv("ACCD_MAX_SIZE", "1", 1);
    compile_number(1);
    use_new_node();
    expect_origin(1, "hit");
    cr_expect_eq(counter("compiles"), 0);
}
