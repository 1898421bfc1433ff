/* A program or a link session, from its creation to its destruction.
 *
 * Its calls are noted rather than made, and answered from the daemon's record. For any call that
 * the record does not answer, the real library first catches up on what it was spared. */
#pragma once

#include <pthread.h>

#include "preload/library.h"

struct program {
    struct arena arena;
    struct library *library;
    pthread_mutex_t lock;
    word handle; /* the caller's */
    word real;   /* the library's, or 0 while it has not been created */

    /* What the caller has asked for. */
    const char *name; /* may be NULL */
    VECTOR(Wire__Source *) sources;
    VECTOR(Wire__Source *) headers;
    VECTOR(int32_t) input_types;
    string_list name_expressions;
    string_list options;
    int (*flow_callback)(void *, void *);
    void *flow_payload;

    /* How much of that the real library has seen. */
    size_t inputs_added; /* name expressions, or the inputs of a link */
    bool owes_compile;
    /* Everything has gone to the real library, and will. */
    bool is_real;
    const Wire__Result *result;
    int status; /* of the call being answered */

    struct program *next;
};

/* NULL if there is no memory. */
struct program *program_new(struct library *library);
void program_free(struct program *program);
/* Makes it one that program_find finds by its handle. */
void program_register(struct program *program);
void program_unregister(const struct program *program);
struct program *program_find(word handle);
/* Calls `visit` on each of a library's programs, locked. */
void program_for_each(const struct library *library,
                      void (*visit)(struct program *program, void *context), void *context);

/* Runs `work`, or returns false half way if the program's arena runs out of memory. */
bool program_attempt(struct program *program,
                     bool (*work)(struct program *program, const word *words), const word *words);
Wire__Source *program_copy_source(struct program *program, const char *name, const void *text,
                                  size_t size);
/* Returns false, and notes nothing, if the list is not one that every library takes. */
bool program_copy_options(struct program *program, word count, word options);
