#include "cache/sql.h"

#include "cache/schema.h"

enum { SHRINK_PATIENCE_MS = 200 };

static struct cursor prepare(struct store *store, const char *sql)
{
    FOR_EACH(known, store->prepared)
        if (known->sql == sql)
            return (struct cursor){known->statement};
    struct cursor cursor = {0};
    cursor.error = schema_errno(
        sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &cursor.statement, NULL));
    if (cursor.error == 0)
        PUSH(&store->arena, store->prepared, (struct prepared){sql, cursor.statement});
    return cursor;
}

static int bind_value(sqlite3_stmt *statement, int place, const struct value *value)
{
    if (value->type == IS_NUMBER)
        return sqlite3_bind_int64(statement, place, value->number);
    if (value->type == IS_TEXT)
        return sqlite3_bind_text(statement, place, value->data, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, place, value->data, value->size, SQLITE_STATIC);
}

struct cursor cursor_start(struct store *store, const char *sql, const struct value *values)
{
    struct cursor cursor = prepare(store, sql);
    for (int i = 0; cursor.error == 0 && values && values[i].type != NO_MORE; i++)
        cursor.error = schema_errno(bind_value(cursor.statement, i + 1, &values[i]));
    return cursor;
}

int cursor_step(const struct cursor *cursor)
{
    if (cursor->error < 0)
        return cursor->error;
    const int status = sqlite3_step(cursor->statement);
    return status == SQLITE_ROW ? 1 : schema_errno(status);
}

void cursor_end(const struct cursor *cursor)
{
    sqlite3_reset(cursor->statement);
}

int64_t cursor_number(const struct cursor *cursor, int column)
{
    return sqlite3_column_int64(cursor->statement, column);
}

blob cursor_blob(const struct cursor *cursor, int column)
{
    const void *data = sqlite3_column_blob(cursor->statement, column);
    return blob_of(data, (size_t)sqlite3_column_bytes(cursor->statement, column));
}

const char *cursor_text(const struct cursor *cursor, int column)
{
    const char *text = (const char *)sqlite3_column_text(cursor->statement, column);
    return text ? text : "";
}

int sql_run(struct store *store, const char *sql, const struct value *values)
{
    AUTO_CURSOR const struct cursor cursor = cursor_start(store, sql, values);
    return cursor_step(&cursor);
}

int sql_get_number(struct store *store, const char *sql, const struct value *values, int64_t *ret)
{
    AUTO_CURSOR const struct cursor row = cursor_start(store, sql, values);
    const int r = cursor_step(&row);
    if (r > 0)
        *ret = cursor_number(&row, 0);
    return r;
}

int sql_get_ids(struct store *store, struct arena *arena, const char *sql,
                const struct value *values, id_list *ids)
{
    AUTO_CURSOR const struct cursor rows = cursor_start(store, sql, values);
    int r;
    while ((r = cursor_step(&rows)) > 0)
        PUSH(arena, *ids, cursor_number(&rows, 0));
    return r;
}

void sql_expect_bulk(struct store *store)
{
    /* Rows go into the indexes at random, so each transaction rewrites much the same pages. */
    sql_run(store, "PRAGMA cache_size = -32768", NULL);
    sql_run(store, "PRAGMA wal_autocheckpoint = 32768", NULL);
    /* Overwriting the log is cheaper than growing it again. sql_shrink empties it. */
    sql_run(store, "PRAGMA journal_size_limit = -1", NULL);
}

int sql_begin(struct store *store)
{
    return sql_run(store, "BEGIN IMMEDIATE", NULL);
}

int sql_finish(struct store *store, int outcome)
{
    const int r = outcome < 0 ? outcome : sql_run(store, "COMMIT", NULL);
    if (r < 0)
        sql_run(store, "ROLLBACK", NULL);
    return r < 0 ? r : outcome;
}

void sql_shrink(struct store *store)
{
    /* Writers are locked out while this waits for readers, and an export may read for minutes. */
    sqlite3_busy_timeout(store->db, SHRINK_PATIENCE_MS);
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->db, store->patience_ms);
}
