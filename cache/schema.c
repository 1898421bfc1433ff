#include "cache/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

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
};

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
                        "PRAGMA secure_delete = OFF; PRAGMA cache_size = -1024;");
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

static int migrate(const char *folder)
{
    AUTO_ARENA struct arena arena = {0};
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
        r = execute(db, arena_printf(&arena, "BEGIN IMMEDIATE; %s PRAGMA user_version = %d; COMMIT",
                                     migrations[version], version + 1));
    if (r == 0)
        r = execute(db, "SELECT 1 FROM entries, payloads, totals, compilers LIMIT 0");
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
    rename(path, arena_printf(&arena, "%s.damaged", path));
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
