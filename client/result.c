#include "client/result.h"

#include <stdlib.h>

#include "base/text.h"
#include "client/ask.h"

#define NO_STRINGS .note = "", .arch = "", .compiler = ""

accd_result *result_new(void)
{
    accd_result *result = malloc(sizeof *result);
    if (result)
        *result = (accd_result){.log = "", NO_STRINGS};
    return result;
}

accd_result *result_out_of_memory(void)
{
    static accd_result shared = {
        .status = ACCD_OUT_OF_MEMORY, .log = "accd: error: out of memory\n", NO_STRINGS};
    return &shared;
}

void result_fail(accd_result *result, enum accd_status status, const char *reason)
{
    result->status = status;
    result->log = arena_printf(&result->arena, "accd: error: %s\n", reason);
}

static void add_routine(accd_result *result, const Wire__Routine *routine)
{
    struct result_routine added = {{routine->name, routine->file, routine->line, routine->level,
                                    routine->target, routine->clause, routine->signature,
                                    routine->is_left_out}};
    for (size_t i = 0; i < routine->n_candidates; i++) {
        const Wire__Candidate *candidate = routine->candidates[i];
        PUSH(&result->arena, added.candidates,
             (struct accd_candidate){candidate->name, candidate->file, candidate->line,
                                     candidate->clause, candidate->score, candidate->loss});
    }
    PUSH(&result->arena, result->routines, added);
}

void result_set_reply(accd_result *result, const Wire__Reply *reply)
{
    const Wire__Result *compiled = ask_take_result(&result->arena, reply);
    if (*reply->failure || !compiled) {
        result_fail(result, reply->no_compiler ? ACCD_NO_COMPILER : ACCD_WORKER_FAILED,
                    compiled ? reply->failure : "the worker's reply is malformed");
        return;
    }
    result->status = compiled->succeeded ? ACCD_OK : ACCD_COMPILE_ERROR;
    result->origin = reply->origin == WIRE__ORIGIN__HIT    ? ACCD_ORIGIN_HIT
                     : reply->origin == WIRE__ORIGIN__MISS ? ACCD_ORIGIN_MISS
                                                           : ACCD_ORIGIN_UNCACHED;
    result->module = compiled->module;
    result->log = compiled->log;
    result->note = reply->note;
    result->compiler = compiled->compiler;
    for (size_t i = 0; i < compiled->n_routines; i++)
        add_routine(result, compiled->routines[i]);
}

void accd_result_free(accd_result *result)
{
    if (!result || result == result_out_of_memory())
        return;
    arena_release(&result->arena);
    free(result);
}

enum accd_status accd_result_status(const accd_result *result)
{
    return result->status;
}

const void *accd_result_module(const accd_result *result, size_t *size)
{
    if (size)
        *size = result->module.len;
    return result->module.data;
}

const char *accd_result_log(const accd_result *result)
{
    return result->log;
}

const struct accd_routine *accd_result_routine(const accd_result *result, size_t index)
{
    return index < result->routines.count ? &result->routines.items[index].routine : NULL;
}

const struct accd_candidate *accd_result_candidate(const accd_result *result, size_t routine,
                                                   size_t index)
{
    if (routine >= result->routines.count ||
        index >= result->routines.items[routine].candidates.count)
        return NULL;
    return &result->routines.items[routine].candidates.items[index];
}

const char *accd_result_arch(const accd_result *result)
{
    return result->arch;
}

const char *accd_result_compiler(const accd_result *result)
{
    return result->compiler;
}

enum accd_origin accd_result_origin(const accd_result *result)
{
    return result->origin;
}

const char *accd_result_note(const accd_result *result)
{
    return result->note;
}
