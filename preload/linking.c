#include "preload/linking.h"

#include "base/files.h"
#include "preload/consult.h"
#include "protocol/frame.h"

bool linking_note_creation(struct program *program, const word *words)
{
    program->handle = program->real = *(const word *)as_pointer(words[0]);
    return program_copy_options(program, words[1], words[2]);
}

static const Wire__Result *consult_about(struct program *program, Wire__Source **inputs,
                                         int32_t *types, size_t count, bool completes)
{
    Wire__Replay replay = WIRE__REPLAY__INIT;
    replay.input_types = types;
    replay.n_input_types = count;
    replay.completes = completes;
    Wire__Job job = WIRE__JOB__INIT;
    job.replay = &replay;
    job.sources = inputs;
    job.n_sources = count;
    return consult_daemon(program, job, "");
}

/* Adding PTX compiles it, and must report its errors, so the daemon is asked about each such input
 * alone. A refused input is left to the real library, for its log. */
static bool add(struct program *program, int32_t type, Wire__Source *input)
{
    const bool is_cheap = type == INPUT_CUBIN || type == INPUT_LTO_IR;
    PUSH(&program->arena, program->input_types, type);
    PUSH(&program->arena, program->sources, input);
    program->sources.count--;
    bool is_accepted;
    if (is_cheap && program->inputs_added == program->sources.count) {
        program->status =
            (int)CALL(library_function(program->library, ROLE_ADD_DATA), program->real, (word)type,
                      (word)input->text.data, input->text.len, (word)input->name);
        program->inputs_added++;
        program->is_real = program->status != 0;
        is_accepted = true;
    } else {
        const Wire__Result *alone = consult_about(program, &input, &type, 1, false);
        is_accepted = alone && alone->status == 0;
    }
    program->sources.count += is_accepted;
    return is_accepted;
}

bool linking_add_data(struct program *program, const word *words)
{
    const char *name = as_pointer(words[4]);
    if (program->result || !words[2] || words[3] == 0 || words[3] > JOB_SIZE_LIMIT)
        return false;
    /* The name only shows in logs, where the library prints NULL like this. */
    return add(
        program, (int32_t)words[1],
        program_copy_source(program, name ? name : "(null)", as_pointer(words[2]), words[3]));
}

bool linking_add_file(struct program *program, const word *words)
{
    const char *path = as_pointer(words[2]);
    struct text content = {.arena = &program->arena};
    struct stat status;
    if (program->result || !path || stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
        file_read(path, JOB_SIZE_LIMIT, &content) < 0 || content.length == 0)
        return false;
    Wire__Source *input = program_copy_source(program, path, "", 0);
    input->text = blob_of(content.data, content.length);
    return add(program, (int32_t)words[1], input);
}

bool linking_complete(struct program *program, const word *words)
{
    (void)words;
    if (program->result || program->sources.count == 0) {
        counting_add_bypass(COUNTER_bypass_unusual_call);
        return false;
    }
    program->result = consult_about(program, program->sources.items, program->input_types.items,
                                    program->sources.count, true);
    program->owes_compile = program->result != NULL;
    return program->owes_compile;
}

void linking_catch_up(struct program *program)
{
    const struct library *library = program->library;
    for (; program->inputs_added < program->sources.count; program->inputs_added++) {
        const Wire__Source *input = program->sources.items[program->inputs_added];
        CALL(library_function(library, ROLE_ADD_DATA), program->real,
             (word)program->input_types.items[program->inputs_added], (word)input->text.data,
             input->text.len, (word)input->name);
    }
    if (program->owes_compile)
        CALL(library_function(library, ROLE_COMPLETE), program->real);
    program->owes_compile = false;
}
