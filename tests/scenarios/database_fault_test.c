/* Whatever happens to the cache's files, compiles stay right and the cache comes back. */
#include <signal.h>
#include <sqlite3.h>

#include "tests/support/faults.h"

SANDBOX_SUITE(database_fault);

static sqlite3 *open_and_execute(const char *sql)
{
    sqlite3 *db;
    cr_assert_eq(sqlite3_open("../cache/cache.db", &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 10000);
    cr_assert_eq(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    return db;
}

/* Each harm meets a database whose log has been folded into it. With the daemon alive, the log also
 * has newer pages. */
static void expect_healing(const char *const *harms, bool is_alive)
{
    for (; *harms; harms++) {
        compile_number(1);
        kill_daemon(SIGTERM);
        if (is_alive)
            await_working_cache();
        must_run("cd ../cache && %s", *harms);
        compile_number(1);
        await_working_cache();
    }
}

#define SCRIBBLE(file, page) "yes | dd of=" file " bs=4k seek=" #page " count=8 conv=notrunc"

Test(database_fault, harm_between_daemons)
{
    expect_healing(STRINGS(": >cache.db", "truncate -s 10000 cache.db", SCRIBBLE("cache.db", 1),
                           "yes | head -c 9000 | tee cache.db-wal cache.db-shm >counters"),
                   false);
}

Test(database_fault, harm_to_the_database_under_a_daemon)
{
    expect_healing(STRINGS(": >cache.db", SCRIBBLE("cache.db", 0), "rm cache.db"), true);
}

Test(database_fault, harm_to_the_other_files_under_a_daemon)
{
    expect_healing(STRINGS(": >cache.db-wal", SCRIBBLE("cache.db-wal", 0),
                           "rm cache.db-wal cache.db-shm", "truncate -s 0 *"),
                   true);
}

Test(database_fault, tables_that_are_not_ours)
{
    expect_origin(1, "miss");
    sqlite3_close(open_and_execute("DROP TABLE payloads"));
    await_working_cache();
    kill_daemon(SIGTERM);
    sqlite3_close(open_and_execute("DROP TABLE compilers"));
    expect_origin(1, "miss");
    sqlite3_close(open_and_execute("DELETE FROM sqlite_sequence; DROP TRIGGER entry_removed;"
                                   "DELETE FROM entries"));
    await_working_cache();
}

Test(database_fault, a_newer_version_takes_it_over_under_a_daemon)
{
    expect_origin(1, "miss");
    sqlite3_close(open_and_execute("BEGIN IMMEDIATE; ALTER TABLE entries RENAME TO newer;"
                                   "PRAGMA user_version = 1000; COMMIT"));
    expect_contains(compile_number(2), "not cached");
    sqlite3_close(open_and_execute("SELECT * FROM newer"));
}

Test(database_fault, a_writer_that_keeps_its_lock_stops_only_the_storing)
{
    expect_origin(1, "miss");
    sqlite3 *db = open_and_execute("BEGIN IMMEDIATE");
    expect_contains(compile_number(2), "busy");
    expect_origin(1, "hit");
    sqlite3_close(db);
    expect_origin(2, "miss");
}

Test(database_fault, one_that_is_locked_against_readers_is_not_set_aside)
{
    expect_origin(1, "miss");
    kill_daemon(SIGTERM);
    sqlite3 *db = open_and_execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
    expect_contains(compile_number(1), "not cached");
    sqlite3_close(db);
    await(strstr(compile_number(1), ": hit, "));
}
