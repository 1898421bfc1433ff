/* accdctl prewarm fills a remote store. */
#include "tests/cluster/cluster.h"
#include "tests/tools/asking.h"

CLUSTER_SUITE(cluster_prewarm);

Test(cluster_prewarm, hits_and_misses_are_both_published)
{
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE 1\n");
    expect_host("miss", "k.c");
    expect_number("miss", 5);
    must_run("accdctl export all");

    use_folder();
    use_new_node();
    put_file("h.h", "#define VALUE 2\n");
    expect_contains(must_run("accdctl import all && accdctl prewarm"), "1 compiled, 1 already");
    use_new_node();
    expect_host("hit", "k.c");
    cr_expect(yields("host", "module", 2));
    expect_number("hit", 5);
    cr_expect_eq(number_at(ask_json("stats"), "toolchains.0.remote_hits"), 2);
    cr_expect_eq(length_at(ask_json("why"), "events"), 0);
    must_run("accdctl show %s --source | cmp - 5.c", latest_entry());
}
