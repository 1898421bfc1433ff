#include "cache/history.h"

#include "base/text.h"

enum {
    EVENTS_KEPT = 1000,
    DEPARTURES_KEPT = 100000,
    /* A small cache keeps one for each so many bytes of its cap. */
    CAP_PER_EVENT = 8192,
    CAP_PER_DEPARTURE = 2048,
    FINDING_TEXT_LIMIT = 400,
};

Stored__Event history_event_of(const struct label *label, uint64_t compile_us)
{
    Stored__Event event = STORED__EVENT__INIT;
    event.name = (char *)label->name;
    event.toolchain = (char *)label->toolchain;
    event.arch = (char *)label->arch;
    event.compile_us = compile_us;
    return event;
}

static char *shortened(struct arena *arena, const char *text)
{
    return arena_printf(arena, "%.*s%s", FINDING_TEXT_LIMIT, text,
                        strlen(text) > FINDING_TEXT_LIMIT ? "..." : "");
}

Stored__Finding *history_finding(struct arena *arena, cause reason, const char *subject,
                                 const char *text)
{
    Stored__Finding finding = STORED__FINDING__INIT;
    finding.cause = reason;
    finding.subject = shortened(arena, subject);
    finding.text = shortened(arena, text);
    return ARENA_CLONE(arena, finding);
}

int history_add_event(struct store *store, int64_t at_ns, blob record)
{
    return sql_run(store, "INSERT INTO events VALUES (NULL, ?1, 1, ?2)",
                   VALUES(NUMBER(at_ns), BYTES(record)));
}

int history_repeat_event(struct store *store, int64_t at_ns, blob record)
{
    const int r = sql_run(
        store, "UPDATE events SET at_ns = max(at_ns, ?1), count = count + 1 WHERE record = ?2",
        VALUES(NUMBER(at_ns), BYTES(record)));
    return r < 0 || sqlite3_changes(store->db) > 0 ? r : history_add_event(store, at_ns, record);
}

int history_list_events(struct store *store, struct arena *arena, event_list *ret)
{
    AUTO_QUERY const struct query rows =
        query_start(store, "SELECT at_ns, count, record FROM events ORDER BY at_ns DESC", NULL);
    int r;
    while ((r = query_step(&rows)) > 0) {
        const Stored__Event *record =
            message_unpack(arena, &stored__event__descriptor, query_blob(&rows, 2));
        if (record && record->n_findings > 0)
            PUSH(arena, *ret,
                 (struct event){query_number(&rows, 0), (uint64_t)query_number(&rows, 1), record});
    }
    return r;
}

int history_add_departure(struct store *store, int64_t id, cause reason)
{
    return sql_run(store,
                   "INSERT INTO departures SELECT NULL, substr(key, 1, 8), substr(facts, 1, 8), ?2"
                   " FROM entries WHERE id = ?1",
                   VALUES(NUMBER(id), NUMBER(reason)));
}

int history_find_departure(struct store *store, blob key, const struct digest *facts, cause *ret)
{
    int64_t reason = 0;
    const int r = sql_get_number(store,
                                 "SELECT cause FROM departures WHERE key = substr(?1, 1, 8) AND"
                                 " (?2 IS NULL OR facts = substr(?2, 1, 8)) ORDER BY id DESC",
                                 VALUES(BYTES(key), facts ? DIGEST(*facts) : NOTHING), &reason);
    *ret = (cause)reason;
    return r;
}

int history_trim(struct store *store, uint64_t max_size)
{
    const int r =
        sql_run(store, "DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - min(?1, ?2)",
                VALUES(NUMBER(EVENTS_KEPT), NUMBER(max_size / CAP_PER_EVENT)));
    if (r < 0)
        return r;
    return sql_run(
        store, "DELETE FROM departures WHERE id <= (SELECT max(id) FROM departures) - min(?1, ?2)",
        VALUES(NUMBER(DEPARTURES_KEPT), NUMBER(max_size / CAP_PER_DEPARTURE)));
}
