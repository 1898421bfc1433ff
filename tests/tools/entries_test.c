/* accdctl list, show, prune, clear and verify, and what all the commands have in common. */
#include <signal.h>
#include <stdlib.h>

#include "inspect/commands.h"
#include "tests/preload/scripts.h"
#include "tests/support/mounts.h"
#include "tests/tools/asking.h"

SANDBOX_SUITE(entries);
MOUNTS_SUITE(entries_on_disks);

static const char *names_in(const json_t *report, const char *key)
{
    struct text names = {.arena = &test_arena};
    for (size_t i = 0; i < length_at(report, key); i++)
        text_printf(&names, "%s%s", i ? " " : "", text_at(report, format("%s.%zu.name", key, i)));
    return text_string(&names);
}

static void expect_list(const char *options, const char *names)
{
    const char *found = names_in(ask_json("list %s", options), "entries");
    cr_expect_str_eq(found, names, "list %s: '%s', not '%s'", options, found, names);
}

Test(entries, list_sorts_and_chooses)
{
    expect_contains(must_run("accdctl list"), "empty");
    expect_number("miss", 1);
    put_bulky_source(2, 100);
    expect_host("miss", "2.c");
    expect_number("miss", 3);
    expect_host("hit", "2.c");
    expect_host("hit", "1.c");
    expect_host("hit", "1.c");
    expect_list("", "1.c 2.c 3.c");
    execute_sql("UPDATE entries SET compile_us = substr(name, 1, 1) * substr(name, 1, 1);"
                "UPDATE entries SET used_ns = used_ns - 3 * 86400e9 WHERE name = '3.c'");
    expect_list("--sort cost", "3.c 2.c 1.c");
    expect_list("--sort Size -n 1", "2.c");
    expect_list("--by use", "1.c 2.c 3.c");
    expect_list("--sort saved", "2.c 1.c 3.c");
    expect_list("--name '[13]*' --arch HOST --toolchain '*'", "1.c 3.c");
    expect_list("--arch 'sm_*'", "");
    expect_list("--unused-for 2d", "3.c");
    expect_list("--used-within '48 h'", "1.c 2.c");
    expect_list(format("%.6s", latest_entry()), "1.c");
    expect_list("--name \"' OR 1 --\"", "");
    expect_contains(must_run("accdctl list -n 2"), "add --all");
}

Test(entries, show_describes_and_extracts)
{
    put_file("k.c", "#include \"h.h\"\n#warning mind this\nfloat fast(void) { return VALUE; }\n"
                    "#pragma acc routine seq\nfloat value(void) { return 0; }\n");
    put_file("h.h", "#define VALUE 4\n");
    expect_host("miss", "k.c -DN=1 --bind value=fast");
    const char *entry = latest_entry();
    const json_t *shown = ask_json("show %.8s", entry);
    cr_expect_str_eq(text_at(shown, "options.0"), "-DN=1");
    cr_expect_str_eq(text_at(shown, "bindings.0"), "value=fast");
    cr_expect_str_eq(text_at(shown, "routines.0.name"), "value");
    expect_contains(text_at(shown, "log"), "mind this");
    expect_contains(json_dumps(member(shown, "manifest"), 0),
                    must_run("sha256sum h.h | head -c 64"));
    must_run("accdctl show %s --source | cmp - k.c", entry);
    must_run("accdctl show %s --binary -o copy && cmp copy module", entry);

    /* The name outlasts new stamps. */
    must_run("cp h.h new && mv new h.h");
    expect_host("hit", "k.c -DN=1 --bind value=fast");
    put_file("h.h", "#define VALUE 5\n");
    const char *text = must_run("accdctl show %s --all", entry);
    for (const char *const *part = STRINGS("-DN=1", "read    ./h.h", "h.h changed", "mind this");
         *part; part++)
        expect_contains(text, *part);
    cr_expect_eq(number_at(ask_json("show %s", entry), "hits"), 1);
    expect_status(1, format("accdctl show %s --source=none.h", entry), "has no 'none.h'");
}

COMPILER_TEST(entries, show_opens_an_intercepted_compile)
{
    put_file("k.cu", "#include \"m.h\"\n#warning mind this\n__global__ void k(int *p) { *p = M; }");
    put_file("text", "#define M 1\n");
    script_output(vendor,
                  format("CreateProgram k.cu k.cu m.h text\nCompileProgram %s\noutput %s real\n",
                         vendor->architecture, vendor->code),
                  true);
    const char *entry = latest_entry();
    must_run("accdctl show %s --binary | cmp - real", entry);
    must_run("accdctl show %s --source=m.h | cmp - text", entry);
    const json_t *shown = ask_json("show %s", entry);
    expect_contains(text_at(shown, "log"), "mind this");
    cr_expect(is_one_of(text_at(shown, "arch"), "sm_90 gfx90a"));
}

Test(entries, prune_takes_only_what_was_chosen)
{
    for (int i = 1; i <= 5; i++) {
        put_bulky_source(i, 200);
        expect_host("miss", format("%d.c", i));
    }
    expect_host("hit", "1.c");
    cr_expect_eq(number_at(ask_json("prune"), "removed"), 0);
    cr_expect_eq(number_at(ask_json("prune --unused-for 1h"), "removed"), 0);
    expect_status(1, format("accdctl prune %s 0123456789", latest_entry()), "there is no entry");
    cr_expect_str_eq(names_in(ask_json("prune --max-size 700K --dry-run"), "would_remove"),
                     "2.c 3.c");
    expect_list("", "1.c 5.c 4.c 3.c 2.c");
    const json_t *outcome = ask_json("prune --max-size '700 KiB'");
    cr_expect(number_at(outcome, "removed") == 2 && number_at(outcome, "bytes") <= 700 << 10);
    put_bulky_source(5, 1);
    must_run("touch 4.bin && cd / && accdctl prune --stale");
    expect_list("", "1.c 4.c");
    must_run("accdctl prune --name '4*' && accdctl verify");
    expect_host("hit", "1.c");
    expect_host("miss", "4.c");
}

Test(entries, nothing_outlives_clear)
{
    put_bulky_source(1, 1000);
    usleep(300 * 1000);
    for (int i = 0; i < 4; i++)
        expect_host(i ? "hit" : "miss", "1.c");
    const pid_t daemon = daemon_pid();
    const json_t *outcome = ask_json("clear");
    cr_expect(number_at(outcome, "removed") == 1 && number_at(outcome, "bytes") == 0);
    cr_expect_lt(strtol(must_run("du -sk ../cache"), NULL, 10), 300);
    cr_expect_eq(length_at(ask_json("why"), "events"), 0);
    cr_expect_str_empty(run("grep -rlF 1.c ../cache").output);
    expect_host("miss", "1.c");
    cr_expect_eq(daemon_pid(), daemon);
    cr_expect_eq(counter("hits"), 3);
}

Test(entries_on_disks, clear_empties_a_full_disk)
{
    mount_disk("../cache", "4M");
    for (int with_daemon = 1; with_daemon >= 0; with_daemon--) {
        put_bulky_source(1, 1000);
        expect_host("miss", "1.c");
        if (!with_daemon)
            kill_daemon(SIGTERM);
        else
            must_run("accdctl prune");
        fill_disk("../cache", 0);
        expect_status(0, "accdctl clear", "The cache has 0 entries");
        await(strtol(must_run("df -k --output=avail ../cache | tail -1"), NULL, 10) > 800);
        expect_number("miss", 2);
        expect_number("hit", 2);
        must_run("rm ../cache/filler");
    }
}

Test(entries, nothing_is_removed_from_a_cache_that_was_not_named)
{
    setenv("ACCD_SOCKET", format("%s/run/socket", sandbox_root), 1);
    expect_number("miss", 1);
    expect_status(0, "ACCD_CACHE_DIR=$PWD/other accdctl list", "keeps its cache in");
    expect_status(1, "ACCD_CACHE_DIR=$PWD/other accdctl clear", "nothing was removed");
    expect_status(1, "ACCD_CACHE_DIR=$PWD/other accdctl prune --name 1.c", "nothing was removed");
    expect_number("hit", 1);
    expect_status(0, "ln -s .. up && ACCD_CACHE_DIR=$PWD/up/cache accdctl clear", "Removed 1");
}

Test(entries, a_database_that_a_command_makes_is_private)
{
    must_run("mkdir -p ../cache && chmod 755 ../cache && umask 022 && "
             "ACCD_SOCKET=/dev/null/socket accdctl list");
    cr_expect_str_eq(must_run("stat -c %%a ../cache/cache.db"), "600\n");
}

Test(entries, an_ambiguous_name_is_answered_with_the_whole_ones)
{
    put_file("k.c", USES_HEADER);
    put_file("h.h", "#define VALUE 1\n");
    expect_host("miss", "k.c");
    const char *first = latest_entry();
    put_file("h.h", "#define VALUE 2\n");
    expect_host("miss", "k.c");
    expect_status(1, format("accdctl show %.8s", latest_entry()), first);
}

Test(entries, verify_finds_damage_and_repairs_it)
{
    for (int i = 1; i <= 3; i++)
        expect_number("miss", i);
    expect_status(0, "accdctl verify", "3 entries: none is damaged");
    execute_sql("UPDATE payloads SET result = zeroblob(length(result)) WHERE id = 1;"
                "UPDATE recipes SET recipe = substr(recipe, 2) WHERE id = 2;"
                "UPDATE totals SET bytes = bytes + 1");
    expect_status(1, "accdctl verify", "2 damaged");
    cr_expect_eq(counter("entries"), 3);
    const json_t *verdict = ask_json("verify --repair");
    cr_expect_str_eq(names_in(verdict, "damaged"), "1.c 2.c");
    cr_expect(json_is_true(member(verdict, "wrong_totals")));
    must_run("accdctl verify");
    expect_number("hit", 3);

    /* The first page of the index of keys, which opening the database does not read. */
    kill_daemon(SIGTERM);
    must_run("yes | dd of=../cache/cache.db bs=4k seek=4 count=1 conv=notrunc");
    expect_status(1, "accdctl verify", "malformed");
    expect_status(0, "accdctl verify --repair", "set aside");
    must_run("accdctl verify");
    expect_number("miss", 3);
    expect_number("hit", 3);

    /* Its header, so that the daemon sets it aside before the command gets to see it. */
    kill_daemon(SIGTERM);
    must_run(
        "rm -f ../cache/cache.db-* && yes | dd of=../cache/cache.db bs=4k count=1 conv=notrunc");
    expect_status(1, "accdctl verify", "a new one starts empty");
}

Test(entries, names_are_inert_and_only_a_terminal_gets_colour)
{
    put_file("in/" HOSTILE_NAME, "#warning \033[2J\nfloat value(void) { return 1; }\n");
    expect_host("miss", "in/*");
    const char *show = format("show %s", latest_entry());
    setenv("TERM", "xterm", 1);
    unsetenv("NO_COLOR");
    for (const char *const *command = STRINGS("list", "why", show); *command; command++) {
        const char *piped = must_run("accdctl %s", *command);
        expect_contains(piped, "in/a?[2J?31m");
        cr_expect_null(strpbrk(piped, "\033\x9b\xff"), "%s", *command);
        const char *shown = must_run("script -qec 'accdctl %s' /dev/null", *command);
        expect_contains(shown, "\033[1m");
        expect_lacks(shown, "\033[2J");
        expect_lacks(must_run("NO_COLOR=1 script -qec 'accdctl %s' /dev/null", *command), "\033");
        expect_contains(json_dumps(ask_json("%s", *command), JSON_ENSURE_ASCII), "\\uFFFD.c");
    }
    expect_lacks(must_run("script -qec 'accdctl %s --source' /dev/null", show), "\033");
    expect_status(1, format("script -qec 'accdctl %s --binary' /dev/null", show), "add -o");
    expect_number("miss", 2);
    expect_contains(must_run("script -qec 'accdctl verify' /dev/null"), "] ");
    expect_lacks(must_run("accdctl verify"), "\r");
}

Test(entries, every_command_has_help_and_names_mistakes)
{
#define NAME(name, summary) #name,
    for (const char *const *verb = (const char *const[]){INSPECT_VERBS(NAME) NULL}; *verb; verb++) {
        const char *help = must_run("accdctl %s --help", *verb);
        expect_contains(help, format("Usage: accdctl %s", *verb));
        expect_contains(help, "--json");
        expect_contains(help, "Example:\n");
        expect_status(2, format("accdctl %s --nonsense", *verb), "--help");
    }
#undef NAME
    cr_expect_eq(daemon_pid(), 0);
    expect_status(2, "accdctl list --sort colour", "cost, size");
    expect_status(2, "accdctl list -n many", "takes a number");
    expect_status(2, "accdctl prune --unused-for soon", "such as");
    expect_status(2, "accdctl prune --unused-for 30", "such as");
    expect_status(2, "accdctl stat", "did you mean 'stats'?");
    expect_status(0, "accdctl help", "Commands:");
    expect_status(2, "accdctl prune --max-size 0", "accdctl clear");
    expect_status(2, "accdctl clear k.c", "Too many");
    expect_status(2, "accdctl show", "accdctl list");
    expect_status(1, "accdctl show k.c", "accdctl list");
    expect_status(1, "accdctl stats >/dev/full", "cannot write");
    switch_cache("shared");
    expect_status(1, "mkdir -m 777 ../shared && accdctl list", "others can write to it");
    cr_expect_str_empty(must_run("accdctl stats >/dev/null 2>&1; ls ../shared"));
    expect_lacks(must_run("ldd $(command -v accdctl)"), "sqlite");
}
