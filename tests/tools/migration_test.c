/* A database of format 1 opens whole. */
#include <signal.h>
#include <stdlib.h>

#include "cache/schema.h"
#include "tests/tools/asking.h"

SANDBOX_SUITE(migration);

/* The step that made format 1, as it was released. */
static const char format_1[] =
    "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA user_version = 1;"
    "CREATE TABLE entries ("
    " id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, folder TEXT NOT NULL,"
    " facts BLOB NOT NULL, settled INTEGER NOT NULL, size INTEGER NOT NULL,"
    " compile_us INTEGER NOT NULL, checked_ns INTEGER NOT NULL, used_ns INTEGER NOT NULL);"
    "CREATE INDEX entries_by_key ON entries (key, checked_ns);"
    "CREATE INDEX entries_by_use ON entries (used_ns);"
    "CREATE TABLE payloads ("
    " id INTEGER PRIMARY KEY, checksum BLOB NOT NULL, manifest BLOB NOT NULL,"
    " result BLOB NOT NULL);"
    "CREATE TABLE totals (entries INTEGER NOT NULL, bytes INTEGER NOT NULL);"
    "INSERT INTO totals VALUES (0, 0);"
    "CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN"
    " UPDATE totals SET entries = entries + 1, bytes = bytes + new.size; END;"
    "CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN"
    " UPDATE totals SET entries = entries - 1, bytes = bytes - old.size;"
    " DELETE FROM payloads WHERE id = old.id; END;"
    "CREATE TABLE compilers ("
    " name BLOB PRIMARY KEY, checksum BLOB NOT NULL, record BLOB NOT NULL);";

/* A key covers accd-worker, so entries that this build can hit must come from this build. Their
 * columns and blobs are the same in both formats. */
static void move_to_format_1(void)
{
    switch_cache("old");
    cr_assert_eq(folder_create(getenv("ACCD_CACHE_DIR")), 0);
    execute_sql(format("%s ATTACH '%s/cache/cache.db' AS made;"
                       "INSERT INTO entries SELECT id, key, folder, facts, settled, size,"
                       " compile_us, checked_ns, used_ns FROM made.entries;"
                       "INSERT INTO payloads SELECT * FROM made.payloads;"
                       "INSERT INTO compilers SELECT * FROM made.compilers",
                       format_1, sandbox_root));
}

Test(migration, every_old_entry_still_hits_and_every_command_takes_it)
{
    put_file("k.c", USES_HEADER);
    for (int i = 1; i <= 2; i++) {
        expect_number("miss", i);
        put_file("h.h", format("#define VALUE %d\n", i));
        expect_host("miss", "k.c");
    }
    move_to_format_1();
    for (int i = 1; i <= 2; i++) {
        expect_number("hit", i);
        put_file("h.h", format("#define VALUE %d\n", i));
        expect_host("hit", "k.c");
        cr_expect(yields("host", "module", (float)i));
    }
    const json_t *stats = ask_json("stats");
    cr_expect_eq(number_at(stats, "toolchains.0.entries"), 4);
    cr_expect_eq(number_at(stats, "toolchains.0.hits"), 4);
    cr_expect_eq(number_at(stats, "toolchains.0.bytes"), number_at(stats, "bytes"));
    expect_contains(must_run("accdctl list"), "(not recorded)");
    must_run("accdctl verify && accdctl show %s --binary | cmp - module", latest_entry());
    expect_contains(must_run("accdctl show %s", latest_entry()), "Manifest");
    expect_contains(must_run("accdctl prewarm"), "left out 4 entries");
    put_file("h.h", "#define VALUE 3\n");
    expect_host("miss", "k.c");
    expect_contains(must_run("accdctl why"), "h.h changed");

    must_run("accdctl export all && accdctl clear && accdctl verify && accdctl import all");
    expect_number("hit", 1);
    cr_expect_eq(counter("entries"), 5);
}

static int migrate_first(unsigned event, void *context, void *statement, void *sql)
{
    (void)event, (void)context, (void)statement;
    static bool has_begun;
    if (!has_begun && starts_with(sql, "BEGIN")) {
        has_begun = true;
        must_run("accdctl list");
    }
    return 0;
}

static int watch_statements(sqlite3 *db)
{
    return sqlite3_trace_v2(db, SQLITE_TRACE_STMT, migrate_first, NULL);
}

/* The other process gives up waiting for its turn, as it does when a large database is slow. */
Test(migration, two_at_once_lose_nothing)
{
    expect_number("miss", 1);
    move_to_format_1();
    sqlite3_auto_extension((void (*)(void))watch_statements);
    cr_expect_eq(schema_prepare(getenv("ACCD_CACHE_DIR")), 0);
    cr_expect_eq(length_at(ask_json("list"), "entries"), 1);
    expect_number("hit", 1);
}
