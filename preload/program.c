#include "preload/program.h"

#include <stdlib.h>

enum { BUCKET_COUNT = 251 };

static struct program *buckets[BUCKET_COUNT];
static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_registry(void)
{
    pthread_mutex_lock(&registry_lock);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&registry_lock);
}

static void prepare_for_forks(void)
{
    pthread_atfork(lock_registry, unlock_registry, unlock_registry);
}

struct program *program_new(struct library *library)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_for_forks);
    struct program *program = malloc(sizeof *program);
    if (program)
        *program = (struct program){.library = library, .lock = PTHREAD_MUTEX_INITIALIZER};
    return program;
}

void program_free(struct program *program)
{
    arena_release(&program->arena);
    free(program);
}

static struct program **link_to(word handle)
{
    struct program **link = &buckets[handle % BUCKET_COUNT];
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

void program_register(struct program *program)
{
    lock_registry();
    program->next = buckets[program->handle % BUCKET_COUNT];
    buckets[program->handle % BUCKET_COUNT] = program;
    unlock_registry();
}

void program_unregister(const struct program *program)
{
    lock_registry();
    *link_to(program->handle) = program->next;
    unlock_registry();
}

struct program *program_find(word handle)
{
    lock_registry();
    struct program *program = *link_to(handle);
    unlock_registry();
    return program;
}

void program_for_each(const struct library *library,
                      void (*visit)(struct program *program, void *context), void *context)
{
    lock_registry();
    for (size_t i = 0; i < BUCKET_COUNT; i++) {
        for (struct program *program = buckets[i]; program; program = program->next) {
            if (program->library != library)
                continue;
            pthread_mutex_lock(&program->lock);
            visit(program, context);
            pthread_mutex_unlock(&program->lock);
        }
    }
    unlock_registry();
}

bool program_attempt(struct program *program,
                     bool (*work)(struct program *program, const word *words), const word *words)
{
    jmp_buf on_exhausted;
    if (setjmp(on_exhausted))
        return false;
    program->arena.on_exhausted = &on_exhausted;
    return work(program, words);
}

Wire__Source *program_copy_source(struct program *program, const char *name, const void *text,
                                  size_t size)
{
    Wire__Source *source = ARENA_NEW(&program->arena, Wire__Source, 1);
    wire__source__init(source);
    source->name = arena_strdup(&program->arena, name);
    source->text = blob_copy(&program->arena, blob_of(text, size));
    return source;
}

bool program_copy_options(struct program *program, word count, word options)
{
    const char *const *given = as_pointer(options);
    string_list copies = {0};
    if ((int)count < 0 || ((int)count > 0 && !given))
        return false;
    for (int i = 0; i < (int)count; i++) {
        if (!given[i])
            return false;
        PUSH(&program->arena, copies, arena_strdup(&program->arena, given[i]));
    }
    program->options = copies;
    return true;
}
