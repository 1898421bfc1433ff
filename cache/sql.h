/* Statements on a store's connection, for the files of cache/. Functions that return int give a
 * negative errno on failure. */
#pragma once

#include <sqlite3.h>
#include <zstd.h>

#include "base/digest.h"
#include "protocol/message.h"

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct store {
    struct arena arena;
    sqlite3 *db;
    VECTOR(struct prepared) prepared;
    ZSTD_DCtx *decompressor;
};

struct value {
    enum { NO_MORE, IS_NULL, IS_NUMBER, IS_TEXT, IS_BYTES } type;
    int64_t number;
    const void *data; /* NULL for SQL's */
    size_t size;
};

#define NOTHING ((struct value){.type = IS_NULL})
#define NUMBER(n) ((struct value){.type = IS_NUMBER, .number = (int64_t)(n)})
#define TEXT(s) ((struct value){.type = IS_TEXT, .data = (s)})
#define BYTES(b) ((struct value){.type = IS_BYTES, .data = (b).data, .size = (b).len})
#define DIGEST(d) BYTES(blob_of((d).bytes, DIGEST_SIZE))
#define VALUES(...) ((const struct value[]){__VA_ARGS__, {0}})

struct query {
    sqlite3_stmt *statement;
    int error;
};

#define AUTO_QUERY __attribute__((cleanup(query_end)))

/* `sql` is a literal, which is prepared on its first use. `values` may be NULL. */
struct query query_start(struct store *store, const char *sql, const struct value *values);
/* 1 for a row, 0 at the end. */
int query_step(const struct query *query);
void query_end(const struct query *query);
int64_t query_number(const struct query *query, int column);
/* These last until the next step. The text is "" for NULL. */
blob query_blob(const struct query *query, int column);
const char *query_text(const struct query *query, int column);

/* 1 if there was a row, or 0. */
int sql_run(struct store *store, const char *sql, const struct value *values);
/* The same, and gives that row's first column. */
int sql_get_number(struct store *store, const char *sql, const struct value *values, int64_t *ret);
typedef VECTOR(int64_t) id_list;
/* Appends the first column of every row. */
int sql_get_ids(struct store *store, struct arena *arena, const char *sql,
                const struct value *values, id_list *ids);

int sql_begin(struct store *store);
/* Ends a transaction whose work gave `outcome`, which it returns unless the commit fails. */
int sql_finish(struct store *store, int outcome);
/* Folds the write-ahead log into the file, which only then gives up its free pages. */
void sql_shrink(struct store *store);
