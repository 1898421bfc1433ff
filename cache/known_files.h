/* The stamps of files that this process has hashed, so that manifests from elsewhere that name the
 * same headers cost a `stat` for each. For any thread. */
#pragma once

#include "protocol/message.h"

/* Takes an input that has just been observed. */
void known_files_note(const Wire__Input *input);
/* Fills in the stamp, if the input's path leads to a file that is known to have its digest. */
bool known_files_recall(struct arena *arena, int folder_fd, Wire__Input *input);
