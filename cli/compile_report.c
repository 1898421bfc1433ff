#include "cli/compile_report.h"

#include <jansson.h>
#include <stdlib.h>

#include "base/text.h"

static const char *const origins[] = {[ACCD_ORIGIN_NONE] = "none",
                                      [ACCD_ORIGIN_HIT] = "hit",
                                      [ACCD_ORIGIN_MISS] = "miss",
                                      [ACCD_ORIGIN_UNCACHED] = "uncached"};

static const char *callee(const struct accd_routine *routine)
{
    return *routine->target ? routine->target : routine->is_left_out ? "left out" : "its own body";
}

const char *compile_report_summary(struct arena *arena, const accd_result *result)
{
    struct text report = {.arena = arena};
    const struct accd_routine *routine;
    for (size_t i = 0; (routine = accd_result_routine(result, i)); i++)
        text_printf(&report, "%s:%u: %s -> %s, by %s\n", routine->file, routine->line,
                    routine->name, callee(routine), routine->clause);
    text_printf(&report, "%s: %s, %s\n", accd_result_arch(result),
                origins[accd_result_origin(result)], accd_result_compiler(result));
    return report.data;
}

static void explain_candidate(struct text *report, const struct accd_candidate *candidate)
{
    text_printf(report, "  %s %s at %s:%u, %s",
                *candidate->loss ? "lost:  " : "chosen:", candidate->name, candidate->file,
                candidate->line, candidate->clause);
    if (*candidate->loss)
        text_printf(report, "\n          %s", candidate->loss);
    else if (candidate->score > 0)
        text_printf(report, ", with a score of %llu", candidate->score);
    text_puts(report, "\n");
}

const char *compile_report_explain(struct arena *arena, const accd_result *result)
{
    struct text report = {.arena = arena};
    const struct accd_routine *routine;
    const struct accd_candidate *candidate;
    for (size_t i = 0; (routine = accd_result_routine(result, i)); i++) {
        const char *parameters = strchrnul(routine->signature, '(');
        const bool is_namesake = equals(routine->target, routine->name);
        text_printf(&report, "%s%s -> %s", routine->name, parameters, callee(routine));
        if (is_namesake)
            text_printf(&report, " at %s:%u", routine->file, routine->line);
        text_printf(&report, " on %s\n", accd_result_arch(result));
        for (size_t j = 0; (candidate = accd_result_candidate(result, i, j)); j++)
            explain_candidate(&report, candidate);
    }
    if (accd_result_status(result) == ACCD_OK && report.length == 0)
        text_puts(&report, "No function has a routine directive, a binding or a variant.\n");
    return string_inert(arena, text_string(&report), "\n");
}

/* JSON is Unicode, which a file's name or a compiler's log need not be. */
static json_t *text_value(struct arena *arena, const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    char *plain = arena_strdup(arena, text);
    for (char *c = plain; *c; c++)
        *c = (char)((unsigned char)*c < 0x80 ? *c : '?');
    return json_string(plain);
}

static json_t *routine_value(struct arena *arena, const accd_result *result, size_t index)
{
    json_t *candidates = json_array();
    const struct accd_candidate *candidate;
    for (size_t i = 0; (candidate = accd_result_candidate(result, index, i)); i++)
        json_array_append_new(
            candidates,
            json_pack("{so so sI so sI sb so}", "name", text_value(arena, candidate->name), "file",
                      text_value(arena, candidate->file), "line", (json_int_t)candidate->line,
                      "clause", text_value(arena, candidate->clause), "score",
                      (json_int_t)candidate->score, "chosen", !*candidate->loss, "loss",
                      text_value(arena, candidate->loss)));
    const struct accd_routine *routine = accd_result_routine(result, index);
    return json_pack("{so so so sI ss so so sb so}", "name", text_value(arena, routine->name),
                     "signature", text_value(arena, routine->signature), "file",
                     text_value(arena, routine->file), "line", (json_int_t)routine->line, "level",
                     routine->level, "target", text_value(arena, routine->target), "clause",
                     text_value(arena, routine->clause), "left_out", routine->is_left_out,
                     "candidates", candidates);
}

const char *compile_report_json(struct arena *arena, const accd_result *result)
{
    static const char *const statuses[] = {[ACCD_OK] = "ok",
                                           [ACCD_COMPILE_ERROR] = "compile_error",
                                           [ACCD_INVALID_REQUEST] = "invalid_request",
                                           [ACCD_NO_COMPILER] = "no_compiler",
                                           [ACCD_WORKER_FAILED] = "worker_failed",
                                           [ACCD_OUT_OF_MEMORY] = "out_of_memory"};
    json_t *routines = json_array();
    for (size_t i = 0; accd_result_routine(result, i); i++)
        json_array_append_new(routines, routine_value(arena, result, i));
    size_t size;
    accd_result_module(result, &size);
    json_t *all =
        json_pack("{ss so so ss so sI so so}", "status", statuses[accd_result_status(result)],
                  "arch", text_value(arena, accd_result_arch(result)), "compiler",
                  text_value(arena, accd_result_compiler(result)), "origin",
                  origins[accd_result_origin(result)], "note",
                  text_value(arena, accd_result_note(result)), "bytes", (json_int_t)size, "log",
                  text_value(arena, accd_result_log(result)), "routines", routines);
    char *dumped = json_dumps(all, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    const char *report = arena_printf(arena, "%s\n", dumped ? dumped : "null");
    free(dumped);
    json_decref(all);
    return report;
}
