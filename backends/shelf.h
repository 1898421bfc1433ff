/* Where a warm parent's workers keep precompiled headers for each other.
 *
 * The files have no names, so they go when the last of those processes does, however it ends. */
#pragma once

#include "backends/scratch.h"
#include "base/digest.h"
#include "protocol/message.h"

enum { SHELF_SLOTS = 32 };

struct shelf;

struct shelf_item {
    int fd; /* the file stays as it is until this is closed */
    blob record;
};

/* In the parent. Returns NULL if the files cannot be made. */
struct shelf *shelf_create(struct arena *arena, const struct scratch *scratch, uint64_t size_cap);
/* Returns false if the slot has no item with this key. */
bool shelf_borrow(struct arena *arena, const struct shelf *shelf, size_t slot,
                  const struct digest *key, struct shelf_item *ret);
void shelf_note_use(const struct shelf *shelf, size_t slot);
/* Counts a compile that found no item, and returns whether it is time to make one. */
bool shelf_note_lack(const struct shelf *shelf, const struct digest *key);

/* Returns a descriptor that keeps others from making items, or -1 if one already is. */
int shelf_lock_for_making(const struct shelf *shelf);
/* Returns whether the item is still wanted. Unless it is then put, the next try comes later. */
bool shelf_begin_making(const struct shelf *shelf, const struct digest *key);
/* Copies the file in, in place of those that have been unused longest. */
bool shelf_put(const struct shelf *shelf, const struct digest *key, const char *path, blob record);
