/* The request behind an entry, as it is recorded for `why`, `show` and `prewarm`. Functions that
 * return int give a negative errno on failure. */
#pragma once

#include "cache/parts.h"

/* What a list says of a request. */
struct label {
    const char *name;
    const char *toolchain;
    const char *arch;
    bool failed; /* the result is a compile error */
};

struct recipe {
    blob toolchain;
    const char *folder;
    const char *program_folder;
    Wire__Job *job;                /* a loaded one has no headers until recipe_load_headers */
    blob headers;                  /* the digest of `header_set`; empty if there are none */
    Stored__HeaderSet *header_set; /* NULL in a loaded one */
};

/* Quick whatever the request's size. Every text is "" where it is not known. */
struct label recipe_label(struct arena *arena, const Wire__Request *request,
                          const Wire__Reply *reply);
/* It points into the request. False if that is malformed. */
bool recipe_of(struct arena *arena, const Wire__Request *request, struct recipe *ret);
/* Fills in the entry's fields for a recorded request. */
void recipe_pack(struct arena *arena, const struct recipe *recipe, Stored__Entry *entry);
/* Within a transaction. */
int recipe_save_headers(struct store *store, const struct recipe *recipe);

/* Both give 1, or 0 if it is missing or damaged. */
int recipe_load(struct store *store, struct arena *arena, int64_t id, struct recipe *ret);
int recipe_load_headers(struct store *store, struct arena *arena, struct recipe *recipe);

/* As in a directive: `routine=target@types`. */
const char *recipe_describe_binding(struct arena *arena, const Wire__Binding *binding);
/* The way in, and what kind of output was asked for. */
const char *recipe_describe_call(const Wire__Job *job);
