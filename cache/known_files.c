#include "cache/known_files.h"

#include <pthread.h>

#include "base/digest.h"
#include "protocol/stamps.h"

/* A file takes the place of another with the same hash. */
static struct known_file {
    struct digest digest;
    Wire__Stamp stamp;
    bool on_network;
} files[16 * 1024];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct known_file *place_of(const Wire__Input *input)
{
    return &files[fnv_add_string(FNV_START, input->path) % COUNT_OF(files)];
}

void known_files_note(const Wire__Input *input)
{
    if (!input->settled || input->digest.len != DIGEST_SIZE)
        return;
    struct known_file file = {.stamp = *input->stamp, .on_network = input->on_network};
    memcpy(file.digest.bytes, input->digest.data, DIGEST_SIZE);
    pthread_mutex_lock(&lock);
    *place_of(input) = file;
    pthread_mutex_unlock(&lock);
}

bool known_files_recall(struct arena *arena, int folder_fd, Wire__Input *input)
{
    pthread_mutex_lock(&lock);
    struct known_file file = *place_of(input);
    pthread_mutex_unlock(&lock);
    Wire__Input recalled = *input;
    recalled.stamp = &file.stamp;
    recalled.on_network = file.on_network;
    recalled.settled = true;
    if (!digest_equals(&file.digest, input->digest.data, input->digest.len) ||
        !stamps_match_input(folder_fd, &recalled))
        return false;
    recalled.stamp = ARENA_CLONE(arena, file.stamp);
    *input = recalled;
    return true;
}
