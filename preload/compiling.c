#include "preload/compiling.h"

#include <stdlib.h>

#include "base/text.h"
#include "preload/consult.h"

enum { COSTLY_HEADER_BYTES = 1 << 20 };

/* hiprtc makes files of these names, even outside its temporary folder. */
static bool is_safe_name(const struct program *program, const char *name)
{
    return program->library->api != &hiprtc_api || !strstr(name, "..");
}

/* hiprtc's first creation loads its whole compiler, and NVRTC's copies every header. */
static bool is_costly_to_create(const struct program *program)
{
    size_t size = 0;
    FOR_EACH(header, program->headers)
        size += (*header)->text.len;
    return program->library->api == &hiprtc_api || size >= COSTLY_HEADER_BYTES;
}

/* Beside NULL and empty strings, this is all that NVRTC refuses at creation. */
static bool repeats_a_header_name(struct program *program)
{
    string_list names = {0};
    FOR_EACH(header, program->headers)
        PUSH(&program->arena, names, (*header)->name);
    string_sort(&names);
    for (size_t i = 1; i < names.count; i++)
        if (equals(names.items[i - 1], names.items[i]))
            return true;
    return false;
}

bool compiling_create(struct program *program, const word *words)
{
    word *ret = as_pointer(words[0]);
    const char *source = as_pointer(words[1]);
    const char *name = as_pointer(words[2]);
    const int count = (int)words[3];
    const char *const *texts = as_pointer(words[4]);
    const char *const *names = as_pointer(words[5]);
    if (!ret || !source || count < 0 || (count > 0 && (!texts || !names)) ||
        (name && !is_safe_name(program, name)))
        return false;
    program->name = name ? arena_strdup(&program->arena, name) : NULL;
    PUSH(&program->arena, program->sources,
         program_copy_source(program, "", source, strlen(source)));
    bool is_ordinary = *source;
    for (int i = 0; i < count; i++) {
        if (!texts[i] || !names[i] || !is_safe_name(program, names[i]))
            return false;
        is_ordinary &= *texts[i] && *names[i];
        PUSH(&program->arena, program->headers,
             program_copy_source(program, names[i], texts[i], strlen(texts[i])));
    }
    /* Where the library is sure to accept the program, the caller can have a handle of ours. */
    if (is_costly_to_create(program) && is_ordinary &&
        (program->library->api == &hiprtc_api || !repeats_a_header_name(program)) &&
        library_obstacle(program->library) == NO_OBSTACLE)
        *ret = (word)program;
    else if ((int)call_with(library_function(program->library, ROLE_CREATE_PROGRAM), words) == 0)
        program->real = *ret;
    else
        return false;
    program->handle = *ret;
    return true;
}

bool compiling_add_name(struct program *program, const word *words)
{
    const char *expression = as_pointer(words[1]);
    if (program->result || !expression || !*expression)
        return false;
    PUSH(&program->arena, program->name_expressions, arena_strdup(&program->arena, expression));
    return true;
}

bool compiling_set_flow_callback(struct program *program, const word *words)
{
    if (!words[1])
        return false;
    program->flow_callback = as_pointer(words[1]);
    program->flow_payload = as_pointer(words[2]);
    return true;
}

/* The callback is asked as often as the real compile asked it. */
static bool is_cancelled(const struct program *program, const Wire__Result *result)
{
    for (uint32_t i = 0; program->flow_callback && i < result->flow_calls; i++)
        if (program->flow_callback(program->flow_payload, NULL) != 0)
            return true;
    return false;
}

bool compiling_compile(struct program *program, const word *words)
{
    if (program->result || !program_copy_options(program, words[1], words[2])) {
        counting_add_bypass(COUNTER_bypass_unusual_call);
        return false;
    }
    const char *name = program->name ? program->name : "";
    const char *file = *name == '/' ? strrchr(name, '/') : name;
    Wire__Source source = *program->sources.items[0];
    source.name = (char *)file;
    Wire__Replay replay = WIRE__REPLAY__INIT;
    replay.has_program_name = program->name != NULL;
    replay.has_program_folder = file > name;
    replay.has_flow_callback = program->flow_callback != NULL;
    replay.name_expressions = (char **)program->name_expressions.items;
    replay.n_name_expressions = program->name_expressions.count;
    Wire__Job job = WIRE__JOB__INIT;
    job.replay = &replay;
    job.sources = (Wire__Source *[]){&source};
    job.n_sources = 1;
    job.headers = program->headers.items;
    job.n_headers = program->headers.count;

    /* A compile that is cancelled runs in place, where the callback stops it at once. */
    const Wire__Result *result =
        consult_daemon(program, job, arena_copy(&program->arena, name, (size_t)(file - name)));
    if (!result || is_cancelled(program, result))
        return false;
    program->result = result;
    program->owes_compile = true;
    return true;
}

/* The lists are on the heap, since the arena may be what has run out. */
static void create_for_real(struct program *program)
{
    const size_t count = program->headers.count;
    const char **lists = calloc(2 * count + 1, sizeof *lists);
    for (size_t i = 0; lists && i < count; i++) {
        lists[i] = blob_string(program->headers.items[i]->text);
        lists[count + i] = program->headers.items[i]->name;
    }
    if (lists)
        CALL(library_function(program->library, ROLE_CREATE_PROGRAM), (word)&program->real,
             (word)blob_string(program->sources.items[0]->text), (word)program->name, count,
             (word)lists, (word)(lists + count));
    free(lists);
}

void compiling_catch_up(struct program *program)
{
    const struct library *library = program->library;
    if (!program->real)
        create_for_real(program);
    for (; program->real && program->inputs_added < program->name_expressions.count;
         program->inputs_added++)
        CALL(library_function(library, ROLE_ADD_NAME), program->real,
             (word)program->name_expressions.items[program->inputs_added]);
    if (program->real && program->owes_compile)
        CALL(library_function(library, ROLE_COMPILE), program->real, program->options.count,
             (word)program->options.items);
    program->owes_compile = false;
}

void compiling_hand_over_callback(const struct program *program)
{
    if (program->flow_callback)
        CALL(library_function(program->library, ROLE_SET_FLOW_CALLBACK), program->real,
             (word)program->flow_callback, (word)program->flow_payload);
}
