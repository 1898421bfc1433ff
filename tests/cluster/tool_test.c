/* accdctl remote */
#include <jansson.h>

#include "tests/cluster/cluster.h"

CLUSTER_SUITE(remote_tool);

Test(remote_tool, check_reports_each_store_and_leaves_nothing)
{
    use_nginx("location /small/ { dav_methods PUT MKCOL; }\n"
              "location /static/ { client_max_body_size 0; }");
    setenv("ACCD_REMOTE", "~/shared " NGINX_URL "/accd", 1);
    json_t *report = json_loads(must_run("accdctl remote check --json"), 0, NULL);
    const json_t *stores = json_object_get(report, "stores");
    cr_assert_eq(json_array_size(stores), 2);
    const json_t *second = json_array_get(stores, 1);
    cr_expect_str_eq(json_string_value(json_object_get(second, "store")), NGINX_URL "/accd");
    cr_expect(json_is_true(json_object_get(second, "ok")));
    cr_expect_eq(json_array_size(json_object_get(second, "checks")), 4);
    json_decref(report);
    cr_expect_str_empty(must_run("find ../shared/*/ ../nginx/data/accd/*/ -mindepth 1"));

    const char *const cases[][2] = {{NGINX_URL "/small", "client_max_body_size"},
                                    {NGINX_URL "/static", "mark the store read-only"},
                                    {"http://127.0.0.1:1/accd", "Check the URL"},
                                    {"/nowhere|read-only", "nothing has been published"},
                                    {"shared", "must be an absolute path"},
                                    {"/a|public-key=/etc/passwd", "not an Ed25519 public key"},
                                    {"", "name one in ACCD_REMOTE"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct ran ran = run("ACCD_REMOTE='%s' accdctl remote check", cases[i][0]);
        cr_expect_eq(ran.status, 1, "%s", cases[i][0]);
        expect_contains(ran.output, cases[i][1]);
    }
}

Test(remote_tool, prune_goes_by_last_use_and_removes_only_what_is_ours)
{
    use_folder();
    for (int number = 1; number <= 4; number++) {
        expect_origin(number, "miss");
        await(counter("remote_uploads") == number);
    }
    use_new_node();
    const string_list objects = stored_objects();
    const char *const *it = objects.items;
    must_run("touch -d '40 days ago' %s %s && touch -a %s && touch -d '5 days ago' %s", it[0],
             it[1], it[1], it[2]);
    must_run(
        "mkdir %s.lease0 outside && touch -d yesterday %s.lease0 %s.note ../shared/notes $(dirname "
        "%s)/notes"
        " && touch %s.note && touch -r %s outside/$(basename %s) && ln -s $PWD/outside "
        "../shared/0123456789abcdef",
        it[0], it[0], it[0], it[0], it[1], it[0], it[0]);

    const char *output = must_run("accdctl remote prune --dry-run --older-than 30d");
    expect_contains(output, "would remove 1 object ");
    cr_expect_eq(access(it[0], F_OK), 0);
    output = must_run("accdctl remote prune --older-than '30 D' --json");
    expect_contains(output, "\"removed\": 1,");
    expect_contains(output, "\"leftovers\": 2");
    must_run("accdctl remote prune --max-size $(($(stat -c %%s %s) + $(stat -c %%s %s))) ../shared",
             it[1], it[3]);
    for (size_t i = 0; i < objects.count; i++)
        cr_expect_eq(access(it[i], F_OK) == 0, i % 2, "object %zu", i);
    must_run("ls outside/* ../shared/notes ../shared/*/notes %s.note", it[1]);
    expect_origin(4, "hit");
    expect_origin(1, "miss");

    cr_expect_eq(run("accdctl remote prune").status, 2);
    cr_expect_eq(run("accdctl remote prune --older-than 30").status, 2);
    cr_expect_eq(run("accdctl remote prune --max-size 1G /nowhere").status, 1);
    output = run("ACCD_REMOTE=s3://bucket accdctl remote prune --max-size 1G").output;
    expect_contains(output, "lifecycle rule");
}
