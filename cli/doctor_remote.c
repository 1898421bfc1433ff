#include <jansson.h>

#include "base/install.h"
#include "cli/doctor.h"

static const char *member(struct arena *arena, const json_t *object, const char *name)
{
    const char *value = json_string_value(json_object_get(object, name));
    return arena_strdup(arena, value ? value : "");
}

static void note_store(struct examination *examination, const json_t *store)
{
    struct arena *arena = examination->arena;
    const char *url = member(arena, store, "store");
    const size_t before = examination->findings.count;
    string_list passed = {0};
    size_t i;
    const json_t *check;
    json_array_foreach(json_object_get(store, "checks"), i, check)
    {
        const char *name = member(arena, check, "name");
        const char *remedy = member(arena, check, "remedy");
        const bool is_ok = json_is_true(json_object_get(check, "ok"));
        if (is_ok && !*remedy)
            PUSH(arena, passed, name);
        else
            doctor_note(examination, "remote", is_ok ? VERDICT_WARNING : VERDICT_FAILED, remedy,
                        "%s: %s: %s", url, name, member(arena, check, "detail"));
    }
    if (examination->findings.count == before)
        doctor_note(examination, "remote", VERDICT_OK, "", "%s: %s", url,
                    string_join(arena, &passed, ", "));
}

void doctor_check_remote(struct examination *examination)
{
    struct arena *arena = examination->arena;
    if (!examination->call.settings->remote) {
        doctor_note(examination, "remote", VERDICT_ABSENT,
                    "To share compiles between nodes, set ACCD_REMOTE.", "no store is set");
        return;
    }
    const struct outcome outcome = doctor_run(
        arena, STRINGS(install_path(arena, "bin/accdctl"), "remote", "check", "--json"), "");
    json_t *report = json_loads(outcome.output, 0, NULL);
    const json_t *stores = json_object_get(report, "stores");
    for (size_t i = 0; i < json_array_size(stores); i++)
        note_store(examination, json_array_get(stores, i));
    if (json_array_size(stores) == 0)
        doctor_note(examination, "remote", VERDICT_FAILED,
                    "Correct the remote settings, and try them with 'accdctl remote check'.", "%s",
                    string_replace(arena, outcome.errors, "accd: error: ", ""));
    json_decref(report);
}
