/* The store is not trusted, and neither are its other users. */
#include "tests/cluster/cluster.h"

CLUSTER_SUITE(trust);

#define AS_NOBODY "setpriv --reuid 65534 --regid 65534 --clear-groups "

Test(trust, a_tampered_object_is_passed_over)
{
    use_folder();
    expect_origin(1, "miss");
    await(counter("remote_uploads") == 1);
    expect_origin(2, "miss");
    use_new_node();
    const string_list objects = stored_objects();
    cr_assert_eq(objects.count, 2);
    must_run("cp -a ../shared pristine");
    const char *const *tamperings =
        STRINGS("printf 'not it' | dd of=$it bs=1 seek=300 conv=notrunc", "truncate -s -1 $it",
                ": >$it", "cp $other $it", "truncate -s 20G $it", "rm $it; mkfifo $it",
                "rm $it; mkdir $it", "ln -sf /dev/zero $it");
    for (; *tamperings; tamperings++) {
        must_run("rm -r ../shared; cp -a pristine ../shared; it=%s other=%s; %s", objects.items[0],
                 objects.items[1], *tamperings);
        expect_origin(1, "miss");
        cr_expect_eq(counter("remote_rejected"), 1, "after %s", *tamperings);
        use_new_node();
        expect_origin(1, "hit");
        use_new_node();
    }
}

Test(trust, an_oversized_download_is_cut_off)
{
    use_nginx("");
    expect_origin(1, "miss");
    use_new_node();
    must_run("truncate -s 20G %s", stored_objects().items[0]);
    expect_origin(1, "miss");
    cr_expect_eq(counter("remote_rejected"), 1);
}

Test(trust, only_those_with_the_key_can_read)
{
    use_folder();
    put_file("team", "a key for the whole team\n");
    setenv("ACCD_REMOTE_KEY_FILE", "team", 1);
    put_file("k.c", "int confidential_name;\n");
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "miss");
    use_new_node();
    cr_expect_str_eq(must_run("head -c 8 %s", stored_objects().items[0]), "accdenc1");
    cr_expect_eq(run("grep -r -e confidential -e ELF ../shared").status, 1);

    put_file("team", "\xef\xbb\xbf"
                     "a key for the whole team \r\n\r\n");
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "hit");
    use_new_node();
    put_file("team", "another key\n");
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), "miss");
    cr_expect_eq(counter("remote_rejected"), 0, "the names do not collide");
}

Test(trust, a_missing_key_shares_nothing_until_it_is_there)
{
    use_folder();
    setenv("ACCD_REMOTE_KEY_FILE", "team", 1);
    expect_origin(1, "miss");
    const char *output = must_run("accdctl stats");
    expect_contains(output, "work/team: No such file");
    cr_expect_neq(access("../shared", F_OK), 0);
    put_file("team", "a key for the whole team\n");
    await(count_in_log("is back") == 1);
    expect_origin(2, "miss");
    await(counter("remote_uploads") == 1);
}

Test(trust, a_signed_store_serves_all_and_is_written_by_none)
{
    use_folder();
    must_run("for name in site rogue; do openssl genpkey -algorithm ed25519 -out $name.key && "
             "openssl pkey -in $name.key -pubout | sed 's/$/\\r/' >$name.pub; done; mkdir -m 755 "
             "../shared");
    const char *const store = format("%s/shared", sandbox_root);
    setenv("ACCD_REMOTE", format("%s|signing-key=~/work/site.key", store), 1);
    expect_origin(1, "miss");
    use_new_node();
    const char *const genuine = stored_objects().items[0];
    cr_expect_str_eq(must_run("stat -c %%a %s %s", genuine, path_folder(&test_arena, genuine)),
                     "644\n755\n");
    setenv("ACCD_REMOTE", format("%s|signing-key=~/work/rogue.key", store), 1);
    expect_origin(1, "miss");
    use_new_node();

    setenv("ACCD_REMOTE", format("%s|public-key=~/work/site.pub", store), 1);
    must_run("accdctl remote check");
    expect_origin(1, "hit");
    expect_origin(2, "miss");
    use_new_node();
    const string_list objects = stored_objects();
    cr_assert_eq(objects.count, 2);
    must_run("cp %s %s", objects.items[1], genuine);
    expect_origin(1, "miss");
    cr_expect_eq(counter("remote_rejected"), 1);
    cr_expect_neq(access("../config/accd/remote.key", F_OK), 0, "no secret was needed");
}

Test(trust, users_of_one_folder_neither_block_nor_redirect_each_other)
{
    need(geteuid() == 0, "root, to act as another user");
    must_run("mkdir -m 1777 /tmp/shared /tmp/other && mkdir /tmp/victim && "
             "cp -a $(dirname $(command -v accdctl))/../lib $(dirname $(command -v accdctl)) "
             "/tmp/other");
    setenv("ACCD_REMOTE", "/tmp/shared", 1);
    expect_origin(1, "miss");
    use_new_node();
    must_run("cd /tmp/other && XDG_CONFIG_HOME=/tmp/other " AS_NOBODY "bin/accdctl remote check");
    cr_expect_str_eq(must_run("ls /tmp/shared | wc -l"), "2\n");

    must_run("ours=$(find /tmp/shared/* -maxdepth 0 -user root) && rm -r $ours && " AS_NOBODY
             "ln -s /tmp/victim $ours");
    expect_origin(2, "miss");
    use_new_node();
    cr_expect_str_empty(must_run("ls /tmp/victim"));
}

static void expect_sharing_through(const char *remote)
{
    static int number;
    setenv("ACCD_REMOTE", remote, 1);
    must_run("accdctl remote check");
    use_new_node();
    expect_origin(++number, "miss");
    cr_expect_eq(run("grep -a hunter2 /proc/%d/cmdline", daemon_pid()).status, 1);
    use_new_node();
    expect_origin(number, "hit");
}

static void expect_refusal(const char *remote, const char *reason)
{
    setenv("ACCD_REMOTE", remote, 1);
    const struct ran check = run("accdctl remote check");
    cr_expect_eq(check.status, 1);
    expect_contains(check.output, reason);
    expect_lacks(check.output, "hunter2");
    use_new_node();
    expect_origin(1, "miss");
    const char *stats = must_run("accdctl stats");
    expect_contains(stats, reason);
    expect_lacks(stats, "hunter2");
    cr_expect_eq(count_in_log("hunter2"), 0);
}

#define DAV "dav_methods PUT MKCOL DELETE; client_max_body_size 64m;"

Test(trust, credentials_reach_the_store_and_nothing_else)
{
    put_file("../nginx/users", "ana:{PLAIN}hunter2 ;@\n");
    use_nginx("location /basic/ { " DAV " auth_basic accd; auth_basic_user_file users; }\n"
              "location /bearer/ { " DAV
              " if ($http_authorization != 'Bearer hunter2') { return 401; } }\n"
              "location /moved/ { return 307 http://127.0.0.2:8000/accd/; }\n"
              "listen 127.0.0.2:8000;");
    put_file("basic", "\xef\xbb\xbf# for the cache\r\n User = ana\r\npassword=hunter2 ;@\r\n");
    put_file("bearer", "token = hunter2\n");
    put_file("bare", "hunter2\n");
    expect_sharing_through(NGINX_URL "/basic|credentials=~/work/basic");
    expect_sharing_through("http://ana:hunter2%20%3B%40@127.0.0.1:8000/basic/");
    expect_sharing_through(NGINX_URL "/bearer | credentials = ~/work/bearer");

    expect_refusal("http://ana:hunter2@127.0.0.1:8000/basic", "answers 401");
    expect_refusal("http://ana:hunter2/@127.0.0.1:8000/basic", "must be written with '%'");
    expect_refusal("http://ana:a|hunter2@127.0.0.1:8000/basic", "unknown option");
    expect_refusal(NGINX_URL "/bearer|credentials=~/work/bare", "is not 'NAME = VALUE'");
    expect_refusal(NGINX_URL "/moved|credentials=~/work/bearer", "answers 307");
    cr_expect_eq(count_requests(" /accd/"), 0);
}

Test(trust, tls_is_verified_and_connections_are_kept)
{
    must_run("mkdir ../nginx && openssl req -x509 -newkey ed25519 -nodes -subj /CN=store "
             "-addext subjectAltName=IP:127.0.0.1 -keyout ../nginx/key -out ../nginx/certificate");
    use_nginx("listen 127.0.0.1:8443 ssl; listen 127.0.0.2:8443 ssl; ssl_protocols TLSv1.3;\n"
              "ssl_certificate certificate; ssl_certificate_key key;");
    expect_refusal("https://127.0.0.1:8443/accd", "certificate");
    expect_refusal("https://127.0.0.2:8443/accd|ca-file=~/nginx/certificate", "certificate");
    cr_expect_eq(count_requests("."), 0);
    expect_sharing_through("https://127.0.0.1:8443/accd|ca-file=~/nginx/certificate");

    must_run(": >../nginx/requests");
    for (int number = 10; number < 20; number++)
        expect_origin(number, "miss");
    cr_expect_gt(count_requests("."), 40);
    cr_expect_lt(strtol(must_run("cut -d' ' -f1 ../nginx/requests | sort -u | wc -l"), NULL, 10),
                 10);
}
