#include "preload/dispatch.h"

#include "preload/compiling.h"
#include "preload/consult.h"
#include "preload/linking.h"

struct program *dispatch_find_program(enum role role, const word *words)
{
    if (role == ROLE_CREATE_PROGRAM || role == ROLE_CREATE_SESSION || !words[0])
        return NULL;
    return program_find(role == ROLE_DESTROY ? *(const word *)as_pointer(words[0]) : words[0]);
}

static void catch_up(struct program *program)
{
    if (program->library->api == &nvjitlink_api)
        linking_catch_up(program);
    else
        compiling_catch_up(program);
}

static word create(struct library *library, enum role role, real_function *real, const word *words)
{
    struct program *program = program_new(library);
    /* A session is created for real, which checks its options and costs little. */
    word status = role == ROLE_CREATE_SESSION ? call_with(real, words) : 0;
    const bool is_ours =
        program && (int)status == 0 &&
        program_attempt(
            program, role == ROLE_CREATE_SESSION ? linking_note_creation : compiling_create, words);
    if (is_ours)
        program_register(program);
    else if (program)
        program_free(program);
    if (!is_ours && role == ROLE_CREATE_PROGRAM)
        status = call_with(real, words);
    return status;
}

static word destroy(struct program *program, real_function *real, const word *words)
{
    program_unregister(program);
    word status = 0;
    if (program->real)
        status = CALL(real, program->real == program->handle ? words[0] : (word)&program->real);
    /* Unlike hiprtc, NVRTC clears the caller's handle. */
    if (program->library->api == &nvrtc_api && (int)status == 0)
        *(word *)as_pointer(words[0]) = 0;
    program_free(program);
    return status;
}

static const Wire__Answer *find_answer(const Wire__Result *result,
                                       const struct vendor_function *function, const word *words)
{
    const bool takes_name = function->role == ROLE_LOWERED_NAME;
    if ((function->role != ROLE_GET_STATUS && !words[1]) || (takes_name && !words[2]))
        return NULL;
    for (size_t i = 0; i < result->n_answers; i++) {
        const Wire__Answer *answer = result->answers[i];
        if (equals(answer->function, function->name) &&
            (!takes_name || equals(answer->argument, as_pointer(words[1]))))
            return answer;
    }
    return NULL;
}

static bool answer_from_result(struct program *program, const struct vendor_function *function,
                               const word *words)
{
    const Wire__Answer *answer =
        program->result ? find_answer(program->result, function, words) : NULL;
    if (!answer)
        return false;
    if (function->role == ROLE_GET_SIZE && answer->is_written)
        *(size_t *)as_pointer(words[1]) = answer->size;
    if (function->role == ROLE_GET_BYTES && answer->data.len > 0)
        memcpy(as_pointer(words[1]), answer->data.data, answer->data.len);
    if (function->role == ROLE_LOWERED_NAME && answer->is_written)
        *(const char **)as_pointer(words[2]) =
            answer->data.len > 0 ? blob_string(answer->data) : NULL;
    program->status = answer->status;
    return true;
}

static bool only_reads(enum role role)
{
    return role >= ROLE_GET_STATUS || role == ROLE_LOWERED_NAME;
}

/* Returns whether the call is answered, with the program's `status`. */
static bool answer(struct program *program, const struct vendor_function *function,
                   const word *words)
{
    static bool (*const handlers[])(struct program *, const word *) = {
        [ROLE_ADD_NAME] = compiling_add_name,
        [ROLE_SET_FLOW_CALLBACK] = compiling_set_flow_callback,
        [ROLE_COMPILE] = compiling_compile,
        [ROLE_ADD_DATA] = linking_add_data,
        [ROLE_ADD_FILE] = linking_add_file,
        [ROLE_COMPLETE] = linking_complete,
    };
    const enum role role = function->role;
    const bool finishes = role == ROLE_COMPILE || role == ROLE_COMPLETE;
    program->status = 0;
    if (only_reads(role))
        return answer_from_result(program, function, words);
    if (program->is_real && finishes) {
        const enum counter obstacle = program->library->obstacle;
        counting_add_bypass(obstacle == NO_OBSTACLE ? COUNTER_bypass_unusual_call : obstacle);
    }
    if (program->is_real || !program_attempt(program, handlers[role], words))
        return false;
    if (finishes)
        program->status = program->result->status;
    return true;
}

word dispatch(struct library *library, const struct vendor_function *function, real_function *real,
              struct program *program, word *words)
{
    const enum role role = function->role;
    if (role == ROLE_CREATE_PROGRAM || role == ROLE_CREATE_SESSION)
        return create(library, role, real, words);
    if (!program && (role == ROLE_COMPILE || role == ROLE_COMPLETE) && words[0])
        counting_add_bypass(COUNTER_bypass_unusual_call);
    if (!program)
        return call_with(real, words);
    if (role == ROLE_DESTROY)
        return destroy(program, real, words);

    pthread_mutex_lock(&program->lock);
    const bool is_answered = answer(program, function, words);
    const word status = (word)program->status;
    if (!is_answered) {
        catch_up(program);
        if (role == ROLE_COMPILE)
            compiling_hand_over_callback(program);
        /* From now on only the library knows what the program holds. A result stands until it is
         * replaced, so that its code and its names stay those of one compile. */
        program->is_real |= !only_reads(role);
        if (role == ROLE_COMPILE || role == ROLE_COMPLETE || role == ROLE_ADD_DATA ||
            role == ROLE_ADD_FILE)
            program->result = NULL;
        words[0] = program->real;
    }
    pthread_mutex_unlock(&program->lock);
    return is_answered ? status : call_with(real, words);
}

static void hand_over(struct program *program, void *arguments)
{
    catch_up(program);
    program->is_real = true;
    program->result = NULL;
    for (word *argument = arguments; argument < (word *)arguments + WORD_COUNT; argument++)
        if (*argument == program->handle)
            *argument = program->real;
}

word dispatch_unknown(struct library *library, real_function *real, word *words)
{
    library->obstacle = COUNTER_bypass_unknown_function;
    program_for_each(library, hand_over, words);
    return call_with(real, words);
}
