#include "cache/causes.h"

#include "cache/catalog.h"
#include "cache/differences.h"
#include "cache/packing.h"
#include "cache/sql.h"
#include "protocol/stamps.h"

/* No further candidate is read once the earlier ones have taken this much. */
enum { CANDIDATE_BYTE_LIMIT = 1 << 20 };

/* A failure of the database only leaves the explanation poorer: storing the entry reports it. */
struct inquiry {
    struct store *store;
    struct arena *arena;
    const struct recipe *recipe;
    const Stored__Entry *entry;
    struct findings findings;
    const char *nearest;
};

static bool find_departure(struct inquiry *inquiry, const struct digest *facts)
{
    static const char *const texts[] = {
        [CAUSE(EVICTED)] = "its entry was evicted under the size cap; see ACCD_MAX_SIZE",
        [CAUSE(PRUNED)] = "its entry was pruned",
        [CAUSE(DAMAGED)] = "its entry was damaged",
        [CAUSE(CROWDED_OUT)] = "its entry gave way to results for other states of its headers"};
    cause reason;
    if (history_find_departure(inquiry->store, inquiry->entry->key, facts, &reason) <= 0 ||
        (size_t)reason >= COUNT_OF(texts) || !texts[reason])
        return false;
    findings_add(&inquiry->findings, reason, "", "%s", texts[reason]);
    return true;
}

static void compare_folders(struct inquiry *inquiry, const struct listing *earlier)
{
    const struct recipe *now = inquiry->recipe;
    struct recipe before;
    struct findings *findings = &inquiry->findings;
    if (recipe_load(inquiry->store, inquiry->arena, earlier->id, &before) <= 0)
        findings_add(findings, CAUSE(FOLDER), now->folder,
                     "the result depends on the folder, and was made in another");
    else if (equals(before.folder, now->folder))
        findings_add(findings, CAUSE(FOLDER), now->program_folder,
                     "the result depends on the folder in the program's name: %s was %s",
                     now->program_folder, before.program_folder);
    else
        findings_add(findings, CAUSE(FOLDER), now->folder,
                     "the result depends on the working folder: %s was %s", now->folder,
                     before.folder);
}

/* With an entry of the same key, only folders and files can be the cause. */
static bool compare_variant(struct inquiry *inquiry, const char *own_name)
{
    struct arena *arena = inquiry->arena;
    const struct recipe *now = inquiry->recipe;
    const char *scope =
        stamps_folder_scope(arena, &(Wire__Request){.folder = (char *)now->folder,
                                                    .program_folder = (char *)now->program_folder});
    int64_t id;
    struct listing earlier;
    Wire__Manifest *manifest;
    if (sql_get_number(inquiry->store,
                       "SELECT id FROM entries WHERE key = ?1"
                       " ORDER BY folder IN ('', ?2) DESC, checked_ns DESC LIMIT 1",
                       VALUES(BYTES(inquiry->entry->key), TEXT(scope)), &id) <= 0 ||
        catalog_get(inquiry->store, arena, id, &earlier) <= 0 ||
        catalog_open(inquiry->store, arena, &earlier, &manifest, NULL) <= 0)
        return false;
    inquiry->nearest = earlier.entry_name;
    if (*earlier.scope && !equals(earlier.scope, scope))
        compare_folders(inquiry, &earlier);
    else
        differences_in_files(&inquiry->findings, manifest, now->folder, now->program_folder);
    if (inquiry->findings.count > 0)
        return true;
    if (equals(earlier.entry_name, own_name))
        findings_add(&inquiry->findings, CAUSE(CONCURRENT), "",
                     "another compile stored the same result meanwhile");
    else
        findings_add(&inquiry->findings, CAUSE(FILE), "",
                     "the paths that it reads lead to other files than before");
    return true;
}

static struct findings compare_with(const struct inquiry *inquiry, const struct listing *earlier)
{
    const struct recipe *now = inquiry->recipe;
    const char *toolchain = inquiry->entry->toolchain;
    struct findings findings = {.arena = inquiry->arena};
    struct recipe before;
    if (recipe_load(inquiry->store, inquiry->arena, earlier->id, &before) <= 0 ||
        (!blob_equals(before.headers, now->headers) &&
         parts_load_set(inquiry->store, inquiry->arena, before.headers, &before.header_set) <= 0))
        return findings;
    differences_in_job(&findings, &before, now);
    if (equals(earlier->label.toolchain, toolchain))
        differences_in_environment(&findings, &before, now);
    else
        findings_add(&findings, CAUSE(COMPILER), toolchain, "the compiler %s was %s", toolchain,
                     earlier->label.toolchain);
    /* The keys differ, and the compiler's identity is all that is left of them. */
    if (findings.count == 0 && earlier->job_hash == inquiry->entry->job_hash)
        findings_add(&findings, CAUSE(COMPILER), toolchain,
                     "this is another build or installation of %s, or of accd", toolchain);
    else if (findings.count == 0)
        findings_add(&findings, CAUSE(CALL), "", "a detail of the call differs");
    return findings;
}

static bool compare_candidates(struct inquiry *inquiry, const char *sql, const struct value *values)
{
    id_list candidates = {0};
    sql_get_ids(inquiry->store, inquiry->arena, sql, values, &candidates);
    uint64_t spent = 0;
    FOR_EACH(id, candidates) {
        struct listing earlier;
        if (spent > CANDIDATE_BYTE_LIMIT || inquiry->findings.count == 1)
            break;
        if (catalog_get(inquiry->store, inquiry->arena, *id, &earlier) <= 0)
            continue;
        spent += earlier.size;
        const struct findings findings = compare_with(inquiry, &earlier);
        if (findings.count > 0 && !findings.is_unrelated &&
            (inquiry->findings.count == 0 || findings.count < inquiry->findings.count)) {
            inquiry->findings = findings;
            inquiry->nearest = earlier.entry_name;
        }
    }
    return inquiry->findings.count > 0;
}

static bool compare_similar(struct inquiry *inquiry)
{
    const Stored__Entry *entry = inquiry->entry;
    if (compare_candidates(inquiry,
                           "SELECT id FROM entries WHERE source_hash = ?1 AND job_hash = ?2"
                           " ORDER BY id DESC LIMIT 4",
                           VALUES(NUMBER(entry->source_hash), NUMBER(entry->job_hash))))
        return true;
    compare_candidates(inquiry, "SELECT id FROM entries WHERE name = ?1 ORDER BY id DESC LIMIT 4",
                       VALUES(TEXT(entry->name)));
    return compare_candidates(inquiry, "SELECT id FROM entries WHERE source_hash = ?1 LIMIT 8",
                              VALUES(NUMBER(entry->source_hash)));
}

static void admit_ignorance(struct inquiry *inquiry)
{
    struct store_totals totals;
    if (store_get_totals(inquiry->store, &totals) == 0 && totals.cleared_ns != 0)
        findings_add(&inquiry->findings, CAUSE(CLEARED), "",
                     "not seen since the cache was cleared");
    else
        findings_add(&inquiry->findings, CAUSE(NEVER_SEEN), "", "never seen before");
}

blob causes_explain(struct store *store, struct arena *arena, const struct addition *addition,
                    const Stored__Entry *entry, const struct manifest_summary *summary)
{
    struct inquiry inquiry = {store, arena, addition->recipe, entry, {.arena = arena}, ""};
    Stored__Event event = history_event_of(addition->label, addition->compile_us);
    event.entry = (char *)catalog_entry_name(arena, entry->key, digest_blob(&summary->facts));
    if (!find_departure(&inquiry, &summary->facts) && !compare_variant(&inquiry, event.entry) &&
        !find_departure(&inquiry, NULL) && !compare_similar(&inquiry))
        admit_ignorance(&inquiry);
    const size_t count = inquiry.findings.count;
    event.nearest = (char *)inquiry.nearest;
    event.findings = inquiry.findings.kept;
    event.n_findings = count < FINDINGS_KEPT ? count : FINDINGS_KEPT;
    event.findings_left_out = (uint32_t)(count - event.n_findings);
    return message_pack(arena, &event.base);
}
