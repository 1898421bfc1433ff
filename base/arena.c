#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>

enum {
    SHARED_BLOCK_SIZE = 32 * 1024,
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    /* The sanitizer sees an overrun only at the end of a block. */
    LARGEST_SHARED = 0,
#else
    /* Anything larger has a block to itself, which lets it grow in place. */
    LARGEST_SHARED = SHARED_BLOCK_SIZE / 4,
#endif
};

struct arena_block {
    struct arena_block *older;
    struct arena_block *newer;
    alignas(max_align_t) char data[];
};

static struct arena_block *resize_block(const struct arena *arena, struct arena_block *block,
                                        size_t size)
{
    struct arena_block *resized = size < SIZE_MAX / 2 ? realloc(block, sizeof *block + size) : NULL;
    if (resized)
        return resized;
    if (arena->on_exhausted)
        longjmp(*arena->on_exhausted, 1);
    abort();
}

static char *link_block(struct arena *arena, struct arena_block *block)
{
    if (block->older)
        block->older->newer = block;
    if (block->newer)
        block->newer->older = block;
    else
        arena->blocks = block;
    return block->data;
}

static char *push_block(struct arena *arena, struct arena_block *block)
{
    block->older = arena->blocks;
    block->newer = NULL;
    return link_block(arena, block);
}

static char *add_block(struct arena *arena, size_t size)
{
    return push_block(arena, resize_block(arena, NULL, size));
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > LARGEST_SHARED)
        return add_block(arena, size);
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size >= arena->left) {
        arena->next = add_block(arena, SHARED_BLOCK_SIZE);
        arena->left = SHARED_BLOCK_SIZE;
    }
    arena->left -= size;
    arena->next += size;
    return arena->next - size;
}

void *arena_zeroed(struct arena *arena, size_t size)
{
    return memset(arena_alloc(arena, size), 0, size);
}

char *arena_copy(struct arena *arena, const void *data, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    if (size > 0)
        memcpy(copy, data, size);
    copy[size] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t size)
{
    if (old_size > LARGEST_SHARED) {
        struct arena_block *block = CONTAINER_OF(old, struct arena_block, data);
        return link_block(arena, resize_block(arena, block, size));
    }
    void *grown = arena_alloc(arena, size);
    return old_size > 0 ? memcpy(grown, old, old_size) : grown;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    while (other->blocks) {
        struct arena_block *block = other->blocks;
        other->blocks = block->older;
        push_block(arena, block);
    }
    arena_release(other);
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    arena->next = NULL;
    arena->left = 0;
}

void *arena_new_owner(size_t size, size_t arena_offset)
{
    struct arena arena = {0};
    char *owner = memset(add_block(&arena, size), 0, size);
    memcpy(owner + arena_offset, &arena, sizeof arena);
    return owner;
}

void arena_release_owner(const struct arena *arena)
{
    struct arena outside = *arena;
    arena_release(&outside);
}

void *vector_reserve(struct arena *arena, void *items, size_t item_size, size_t count,
                     size_t *capacity)
{
    if (count + 2 > *capacity) {
        const size_t grown = *capacity ? *capacity * 2 : 4;
        items = arena_grow(arena, items, *capacity * item_size, grown * item_size);
        *capacity = grown;
    }
    memset((char *)items + (count + 1) * item_size, 0, item_size);
    return items;
}
