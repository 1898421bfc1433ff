/* Memory that lives as long as one request, and the arrays that grow in it. */
#pragma once

#include <setjmp.h>
#include <stddef.h>

#include "base/util.h"

/* A zeroed arena is ready for use. Allocation never returns NULL: when memory runs out it jumps to
 * `on_exhausted`, or aborts if that is unset. */
struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left;
    jmp_buf *on_exhausted;
};

#define AUTO_ARENA __attribute__((cleanup(arena_release), unused))
#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, sizeof(type) * (count)))
#define ARENA_CLONE(arena, object) \
    ((__typeof__(object) *)(void *)arena_copy(arena, &(object), sizeof(object)))

__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_zeroed(struct arena *arena, size_t size);
/* The copy is followed by a NUL. */
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, const void *data,
                                                  size_t size);
__attribute__((returns_nonnull)) char *arena_strdup(struct arena *arena, const char *text);
/* Resizes an allocation. Large ones are reallocated, so the old address must not be used again. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *old, size_t old_size,
                                                  size_t size);
/* Takes over all that `other` holds, and leaves it empty. */
void arena_adopt(struct arena *arena, struct arena *other);
void arena_release(struct arena *arena);

/* A zeroed object that lives in its own member `arena`, so that one release frees both. */
#define ARENA_OWNER(type) ((type *)arena_new_owner(sizeof(type), offsetof(type, arena)))
__attribute__((returns_nonnull)) void *arena_new_owner(size_t size, size_t arena_offset);
void arena_release_owner(const struct arena *arena);

#define VECTOR(type)     \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

/* Pushing may move the items. */
#define PUSH(arena, vector, ...)                                                                 \
    ((vector).items = vector_reserve(arena, (vector).items, sizeof(__typeof__(*(vector).items)), \
                                     (vector).count, &(vector).capacity),                        \
     (vector).items[(vector).count] = (__VA_ARGS__), (void)(vector).count++)

/* `item` points to each element in turn. */
#define FOR_EACH(item, vector)                                 \
    for (__typeof__(*(vector).items) *(item) = (vector).items; \
         (item) && (item) < (vector).items + (vector).count; (item)++)

/* Makes room for one more item and a zeroed terminator, so a vector of strings is also an argv. */
void *vector_reserve(struct arena *arena, void *items, size_t item_size, size_t count,
                     size_t *capacity);

typedef VECTOR(const char *) string_list;
