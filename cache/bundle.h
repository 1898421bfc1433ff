/* The framing of a bundle: a version, then records whose checksums form a chain, so that none can
 * be changed, dropped or moved unnoticed. docs/cache.md has the format. */
#pragma once

#include <stdio.h>

#include "base/digest.h"
#include "protocol/message.h"

enum { BUNDLE_VERSION = 1 };

/* The values are part of the format. */
enum record_type { RECORD_END, RECORD_ENTRY, RECORD_TEXT, RECORD_HEADER_SET };

/* Start one as `{file}`. */
struct bundle {
    FILE *file;
    uint64_t position;
    uint64_t size; /* when reading */
    struct digest chain;
};

/* Both return 0 or a negative errno. */
int bundle_start_writing(struct bundle *bundle);
int bundle_write(struct bundle *bundle, enum record_type type, blob content);

/* Both return NULL, or what is wrong. Reading starts over each time, so the file must be seekable.
 */
const char *bundle_start_reading(struct bundle *bundle);
const char *bundle_read(struct bundle *bundle, struct arena *arena, enum record_type *ret_type,
                        blob *ret);
