#include "cache/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/text.h"

enum { PREPARE_PATIENCE_MS = 1000, LOCK_POLL_MS = 2 };

/* Step n takes version n to n + 1. A released step is never edited. */
static const char *const migrations[SCHEMA_VERSION] = {
    /* The blobs have a table to themselves, so that noting a use never rewrites them. */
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
    " name BLOB PRIMARY KEY, checksum BLOB NOT NULL, record BLOB NOT NULL);",

    /* No entry is rewritten. The earlier ones have no name or recipe, and are of kind 0. */
    "ALTER TABLE entries ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE entries ADD COLUMN hits INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE entries ADD COLUMN made_ns INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE entries ADD COLUMN failed INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE entries ADD COLUMN name TEXT;"
    "ALTER TABLE entries ADD COLUMN source_hash INTEGER;"
    "ALTER TABLE entries ADD COLUMN job_hash INTEGER;"
    "CREATE INDEX entries_by_name ON entries (name) WHERE name IS NOT NULL;"
    "CREATE INDEX entries_by_source ON entries (source_hash, job_hash)"
    " WHERE source_hash IS NOT NULL;"
    "ALTER TABLE totals ADD COLUMN cleared_ns INTEGER NOT NULL DEFAULT 0;"
    /* Sums for each toolchain and architecture. */
    "CREATE TABLE kinds ("
    " id INTEGER PRIMARY KEY, toolchain TEXT NOT NULL, arch TEXT NOT NULL,"
    " entries INTEGER NOT NULL DEFAULT 0, bytes INTEGER NOT NULL DEFAULT 0,"
    " hits INTEGER NOT NULL DEFAULT 0, remote_hits INTEGER NOT NULL DEFAULT 0,"
    " misses INTEGER NOT NULL DEFAULT 0, saved_us INTEGER NOT NULL DEFAULT 0);"
    "INSERT INTO kinds (id, toolchain, arch, entries, bytes)"
    " SELECT 0, '', '', entries, bytes FROM totals;"
    "CREATE TRIGGER entry_counted AFTER INSERT ON entries BEGIN"
    " UPDATE kinds SET entries = entries + 1, bytes = bytes + new.size WHERE id = new.kind; END;"
    "CREATE TRIGGER entry_discounted AFTER DELETE ON entries BEGIN"
    " UPDATE kinds SET entries = entries - 1, bytes = bytes - old.size WHERE id = old.kind;"
    " DELETE FROM recipes WHERE id = old.id; END;"
    "CREATE TRIGGER entry_hit AFTER UPDATE OF hits ON entries BEGIN"
    " UPDATE kinds SET hits = hits + new.hits - old.hits,"
    " saved_us = saved_us + (new.hits - old.hits) * new.compile_us WHERE id = new.kind; END;"
    /* A recipe is part of its entry's size. Header sets and their texts are shared, count once,
     * and go with their last user. */
    "CREATE TABLE recipes ("
    " id INTEGER PRIMARY KEY, headers BLOB, checksum BLOB NOT NULL, recipe BLOB NOT NULL);"
    "CREATE INDEX recipes_by_headers ON recipes (headers) WHERE headers IS NOT NULL;"
    "CREATE TABLE parts ("
    " id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, size INTEGER NOT NULL,"
    " data BLOB NOT NULL);"
    "CREATE TABLE members (owner INTEGER, part INTEGER, PRIMARY KEY (owner, part)) WITHOUT ROWID;"
    "CREATE INDEX members_by_part ON members (part);"
    "CREATE TRIGGER part_added AFTER INSERT ON parts BEGIN"
    " UPDATE totals SET bytes = bytes + new.size; END;"
    "CREATE TRIGGER part_removed AFTER DELETE ON parts BEGIN"
    " UPDATE totals SET bytes = bytes - old.size; END;"
    "CREATE TRIGGER recipe_removed AFTER DELETE ON recipes WHEN old.headers IS NOT NULL"
    " AND NOT EXISTS (SELECT 1 FROM recipes WHERE headers = old.headers) BEGIN"
    " DELETE FROM members WHERE owner = (SELECT id FROM parts WHERE digest = old.headers);"
    " DELETE FROM parts WHERE digest = old.headers; END;"
    "CREATE TRIGGER member_removed AFTER DELETE ON members"
    " WHEN NOT EXISTS (SELECT 1 FROM members WHERE part = old.part) BEGIN"
    " DELETE FROM parts WHERE id = old.part; END;"
    /* The history, which counts against the cap too. */
    "CREATE TABLE events ("
    " id INTEGER PRIMARY KEY, at_ns INTEGER NOT NULL, count INTEGER NOT NULL,"
    " record BLOB NOT NULL);"
    "CREATE TRIGGER event_added AFTER INSERT ON events BEGIN"
    " UPDATE totals SET bytes = bytes + length(new.record) + 24; END;"
    "CREATE TRIGGER event_removed AFTER DELETE ON events BEGIN"
    " UPDATE totals SET bytes = bytes - length(old.record) - 24; END;"
    "CREATE TABLE departures ("
    " id INTEGER PRIMARY KEY, key BLOB NOT NULL, facts BLOB NOT NULL, cause INTEGER NOT NULL);"
    "CREATE INDEX departures_by_key ON departures (key);"
    "CREATE TRIGGER departure_added AFTER INSERT ON departures BEGIN"
    " UPDATE totals SET bytes = bytes + 48; END;"
    "CREATE TRIGGER departure_removed AFTER DELETE ON departures BEGIN"
    " UPDATE totals SET bytes = bytes - 48; END;",
};

/* By SQLite's file format: a row's start shares a leaf with other rows, and the rest fills pages of
 * its own. A start of just over half a leaf thus takes all of it. */
uint64_t schema_space_for_blobs(uint64_t size)
{
    enum { PAGE = 4096, LEAF = PAGE - 8, OVERFLOW = PAGE - 4, MOST = PAGE - 35, LEAST = 489 };
    enum { CHECKSUM_AND_TYPES = 40, CELL = 8 };
    const uint64_t row = size + CHECKSUM_AND_TYPES;
    uint64_t start = row <= MOST ? row : LEAST + (row - LEAST) % OVERFLOW;
    if (start > MOST)
        start = LEAST;
    return PAGE / (LEAF / (start + CELL)) + (row - start + OVERFLOW - 1) / OVERFLOW * PAGE;
}

int schema_errno(int status)
{
    switch (status & 0xff) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE:
        return 0;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    /* Our statements are fixed, so these mean that the tables are not as we made them. */
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
        return -EUCLEAN;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return -EBUSY;
    case SQLITE_FULL:
        return -ENOSPC;
    case SQLITE_READONLY:
        return -EROFS;
    case SQLITE_NOMEM:
        return -ENOMEM;
    case SQLITE_TOOBIG:
        return -EFBIG;
    default:
        return -EIO;
    }
}

const char *schema_describe(int error)
{
    if (error == -EPROTONOSUPPORT)
        return "a newer version of accd made it";
    if (error == -EPERM)
        return "it belongs to another user, or others can write to it";
    return error == -EUCLEAN ? "the database is malformed" : strerror(-error);
}

static int execute(sqlite3 *db, const char *sql)
{
    return schema_errno(sqlite3_exec(db, sql, NULL, NULL, NULL));
}

static int open_database(const char *folder, int flags, int patience_ms, sqlite3 **ret)
{
    AUTO_ARENA struct arena arena = {0};
    sqlite3 *db = NULL;
    int r =
        schema_errno(sqlite3_open_v2(arena_printf(&arena, "%s/" SCHEMA_FILE_NAME, folder), &db,
                                     flags | SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL));
    if (r == 0) {
        sqlite3_busy_timeout(db, patience_ms);
        /* A power cut may lose the latest entries, which costs only a compile. */
        r = execute(db, "PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 0;"
                        "PRAGMA secure_delete = OFF; PRAGMA cache_size = -1024;"
                        "PRAGMA temp_store = MEMORY;");
    }
    if (r < 0)
        sqlite3_close(db);
    else
        *ret = db;
    return r;
}

int schema_connect(const char *folder, int patience_ms, sqlite3 **ret)
{
    return open_database(folder, 0, patience_ms, ret);
}

static int read_version(sqlite3 *db)
{
    sqlite3_stmt *query = NULL;
    int r = schema_errno(sqlite3_prepare_v2(db, "PRAGMA user_version", -1, &query, NULL));
    if (r == 0 && (r = schema_errno(sqlite3_step(query))) == 0)
        r = sqlite3_column_int(query, 0) < 0 ? -EUCLEAN : sqlite3_column_int(query, 0);
    sqlite3_finalize(query);
    return r;
}

static void close_untouched(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(db);
}

/* The version is read again under the lock, since a step that another process has taken meanwhile
 * would fail, and make the database look malformed. */
static int take_step(sqlite3 *db, int version)
{
    AUTO_ARENA struct arena arena = {0};
    int r = execute(db, "BEGIN IMMEDIATE");
    if (r == 0 && (r = read_version(db)) == version)
        r = execute(db, arena_printf(&arena, "%s PRAGMA user_version = %d", migrations[version],
                                     version + 1));
    return r < 0 ? r : execute(db, "COMMIT");
}

static int migrate(const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
    /* It holds sources, and SQLite would let others read it. Closing a descriptor of the file would
     * drop this process's locks on it. */
    mknod(arena_printf(&arena, "%s/" SCHEMA_FILE_NAME, folder), S_IFREG | 0600, 0);
    sqlite3 *db;
    int r = open_database(folder, SQLITE_OPEN_CREATE, PREPARE_PATIENCE_MS, &db);
    if (r < 0)
        return r;
    int version = read_version(db);
    if (version < 0 || version > SCHEMA_VERSION)
        r = version < 0 ? version : -EPROTONOSUPPORT;
    if (version == 0)
        r = execute(db, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;");
    for (; r == 0 && version < SCHEMA_VERSION; version++)
        r = take_step(db, version);
    if (r == 0)
        r = execute(db, "SELECT 1 FROM entries, payloads, totals, compilers, kinds, recipes, parts,"
                        " members, events, departures LIMIT 0");
    close_untouched(db);
    return r;
}

static bool is_newer(const char *folder)
{
    sqlite3 *db;
    if (schema_connect(folder, 0, &db) < 0)
        return false;
    const int version = read_version(db);
    close_untouched(db);
    return version > SCHEMA_VERSION;
}

void schema_set_aside(const char *folder)
{
    /* Another daemon may have changed the tables since this one started. */
    if (is_newer(folder))
        return;
    AUTO_ARENA struct arena arena = {0};
    const char *path = arena_printf(&arena, "%s/" SCHEMA_FILE_NAME, folder);
    unlink(arena_printf(&arena, "%s-wal", path));
    unlink(arena_printf(&arena, "%s-shm", path));
    rename(path, arena_printf(&arena, "%s/" SCHEMA_ASIDE_NAME, folder));
}

int schema_prepare(const char *folder)
{
    /* SQLite's own waiting does not cover the switch to WAL, so daemons take turns. */
    AUTO_ARENA struct arena arena = {0};
    AUTO_CLOSE const int turn = open(arena_printf(&arena, "%s/" SCHEMA_FILE_NAME ".lock", folder),
                                     O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (turn < 0)
        return -errno;
    const int64_t deadline = monotonic_ms() + PREPARE_PATIENCE_MS;
    while (flock(turn, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK && monotonic_ms() < deadline)
        usleep(LOCK_POLL_MS * 1000);
    const int r = migrate(folder);
    if (r != -EUCLEAN)
        return r;
    schema_set_aside(folder);
    return migrate(folder);
}
