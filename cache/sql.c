#include "cache/sql.h"

#include "cache/schema.h"

static struct query prepare(struct store *store, const char *sql)
{
    FOR_EACH(known, store->prepared)
        if (known->sql == sql)
            return (struct query){known->statement};
    struct query query = {0};
    query.error = schema_errno(
        sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &query.statement, NULL));
    if (query.error == 0)
        PUSH(&store->arena, store->prepared, (struct prepared){sql, query.statement});
    return query;
}

static int bind_value(sqlite3_stmt *statement, int place, const struct value *value)
{
    if (value->type == IS_NUMBER)
        return sqlite3_bind_int64(statement, place, value->number);
    if (value->type == IS_TEXT)
        return sqlite3_bind_text(statement, place, value->data, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, place, value->data, value->size, SQLITE_STATIC);
}

struct query query_start(struct store *store, const char *sql, const struct value *values)
{
    struct query query = prepare(store, sql);
    for (int i = 0; query.error == 0 && values && values[i].type != NO_MORE; i++)
        query.error = schema_errno(bind_value(query.statement, i + 1, &values[i]));
    return query;
}

int query_step(const struct query *query)
{
    if (query->error < 0)
        return query->error;
    const int status = sqlite3_step(query->statement);
    return status == SQLITE_ROW ? 1 : schema_errno(status);
}

void query_end(const struct query *query)
{
    sqlite3_reset(query->statement);
}

int64_t query_number(const struct query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

blob query_blob(const struct query *query, int column)
{
    const void *data = sqlite3_column_blob(query->statement, column);
    return blob_of(data, (size_t)sqlite3_column_bytes(query->statement, column));
}

const char *query_text(const struct query *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query->statement, column);
    return text ? text : "";
}

int sql_run(struct store *store, const char *sql, const struct value *values)
{
    AUTO_QUERY const struct query query = query_start(store, sql, values);
    return query_step(&query);
}

int sql_get_number(struct store *store, const char *sql, const struct value *values, int64_t *ret)
{
    AUTO_QUERY const struct query row = query_start(store, sql, values);
    const int r = query_step(&row);
    if (r > 0)
        *ret = query_number(&row, 0);
    return r;
}

int sql_get_ids(struct store *store, struct arena *arena, const char *sql,
                const struct value *values, id_list *ids)
{
    AUTO_QUERY const struct query rows = query_start(store, sql, values);
    int r;
    while ((r = query_step(&rows)) > 0)
        PUSH(arena, *ids, query_number(&rows, 0));
    return r;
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
    sqlite3_wal_checkpoint_v2(store->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}
