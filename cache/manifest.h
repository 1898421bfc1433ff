/* Manifests by content: the check that decides when stamps cannot. */
#pragma once

#include "base/digest.h"
#include "protocol/message.h"

/* Fills in what an input of the given kind and path is now. Returns 0 or a negative errno;
 * -EAGAIN if the file changed while it was read. */
int manifest_observe(struct arena *arena, int folder_fd, Wire__Input *input);
/* Sets every `same_as` from the stamps, and returns whether any changed. */
bool manifest_link_same_files(struct arena *arena, Wire__Manifest *manifest);

enum manifest_state {
    MANIFEST_STALE,
    MANIFEST_CURRENT,
    MANIFEST_RESTAMPED, /* the content is the same; the manifest now has newer stamps */
};

enum manifest_state manifest_verify(struct arena *arena, int folder_fd, Wire__Manifest *manifest);
/* Stamps prove nothing on another machine. With these, which no file has, every input is checked by
 * content. */
void manifest_blank_stamps(struct arena *arena, Wire__Manifest *manifest);
/* Gives an input of absent names its folder's stamp. False if one of them is there. */
bool manifest_stamp_absence(struct arena *arena, int folder_fd, Wire__Input *input);
/* Checks a manifest from another machine by content, and gives it this one's stamps. */
bool manifest_adopt(struct arena *arena, int folder_fd, Wire__Manifest *manifest);
/* Whether the stamps alone can tell that nothing has changed. */
bool manifest_is_settled(const Wire__Manifest *manifest);
/* Covers what the manifest says, and not its stamps. */
struct digest manifest_facts(const Wire__Manifest *manifest);
