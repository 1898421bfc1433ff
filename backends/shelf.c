#include "backends/shelf.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/files.h"

enum { DEMAND_COUNT = 4096, FIRST_TRY_AT = 2, PATIENCE_FACTOR = 4 };

/* Races here can only make an item a little sooner or later. */
struct demand {
    _Atomic uint64_t key_start;
    _Atomic uint64_t lacks;
    _Atomic uint64_t next_try_at;
};

struct shared {
    struct {
        struct digest key;       /* changed only under the file's exclusive lock */
        _Atomic int64_t used_ns; /* 0 when it is empty or incomplete */
    } slots[SHELF_SLOTS];
    struct demand demands[DEMAND_COUNT];
};

struct shelf {
    struct shared *shared;
    uint64_t size_cap;
    int making_fd;
    int file_fds[SHELF_SLOTS];
    int record_fds[SHELF_SLOTS];
};

struct shelf *shelf_create(struct arena *arena, const struct scratch *scratch, uint64_t size_cap)
{
    struct shelf *shelf = ARENA_NEW(arena, struct shelf, 1);
    shelf->size_cap = size_cap;
    shelf->shared = mmap(NULL, sizeof *shelf->shared, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    shelf->making_fd = memfd_create("making", MFD_CLOEXEC);
    bool is_whole = shelf->shared != MAP_FAILED && shelf->making_fd >= 0;
    for (size_t i = 0; i < SHELF_SLOTS && is_whole; i++) {
        shelf->file_fds[i] = open(scratch->root, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        shelf->record_fds[i] = memfd_create("record", MFD_CLOEXEC);
        is_whole = shelf->file_fds[i] >= 0 && shelf->record_fds[i] >= 0;
    }
    return is_whole ? shelf : NULL;
}

/* Forked processes share an inherited descriptor's locks and position. */
static int open_anew(int inherited_fd, int flags)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", inherited_fd);
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC); /* past the recorder */
}

static int lock(int inherited_fd, int kind)
{
    AUTO_CLOSE int fd = open_anew(inherited_fd, kind == LOCK_EX ? O_RDWR : O_RDONLY);
    return fd >= 0 && flock(fd, kind | LOCK_NB) == 0 ? take_fd(&fd) : -1;
}

static bool slot_has(const struct shelf *shelf, size_t slot, const struct digest *key)
{
    return shelf->shared->slots[slot].used_ns != 0 &&
           digest_equals(key, shelf->shared->slots[slot].key.bytes, DIGEST_SIZE);
}

bool shelf_borrow(struct arena *arena, const struct shelf *shelf, size_t slot,
                  const struct digest *key, struct shelf_item *ret)
{
    AUTO_CLOSE int fd = slot_has(shelf, slot, key) ? lock(shelf->file_fds[slot], LOCK_SH) : -1;
    if (fd < 0 || !slot_has(shelf, slot, key))
        return false;
    AUTO_CLOSE const int record_fd = open_anew(shelf->record_fds[slot], O_RDONLY);
    struct text record = {.arena = arena};
    if (fd_read_from_start(record_fd, &record) < 0)
        return false;
    *ret = (struct shelf_item){take_fd(&fd), blob_of(record.data, record.length)};
    return true;
}

void shelf_note_use(const struct shelf *shelf, size_t slot)
{
    shelf->shared->slots[slot].used_ns = clock_ns(CLOCK_MONOTONIC);
}

static struct demand *demand_for(const struct shelf *shelf, const struct digest *key)
{
    uint64_t start;
    memcpy(&start, key->bytes, sizeof start);
    struct demand *demand = &shelf->shared->demands[start % DEMAND_COUNT];
    if (atomic_exchange(&demand->key_start, start) != start) {
        demand->lacks = 0;
        demand->next_try_at = FIRST_TRY_AT;
    }
    return demand;
}

bool shelf_note_lack(const struct shelf *shelf, const struct digest *key)
{
    struct demand *demand = demand_for(shelf, key);
    return ++demand->lacks >= demand->next_try_at && demand->next_try_at > 0;
}

int shelf_lock_for_making(const struct shelf *shelf)
{
    return lock(shelf->making_fd, LOCK_EX);
}

bool shelf_begin_making(const struct shelf *shelf, const struct digest *key)
{
    struct demand *demand = demand_for(shelf, key);
    if (demand->lacks < demand->next_try_at)
        return false;
    demand->lacks = 0;
    demand->next_try_at = demand->next_try_at * PATIENCE_FACTOR;
    return true;
}

static uint64_t size_of(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

/* Empties slots that nobody is using until there is room. Returns one of them, or -1. */
static int make_room(const struct shelf *shelf, uint64_t size)
{
    uint64_t total = size;
    for (size_t i = 0; i < SHELF_SLOTS; i++)
        total += size_of(shelf->file_fds[i]);
    bool is_tried[SHELF_SLOTS] = {false};
    for (size_t tries = 0; tries < SHELF_SLOTS && size <= shelf->size_cap; tries++) {
        int oldest = -1;
        for (int i = 0; i < SHELF_SLOTS; i++)
            if (!is_tried[i] && (oldest < 0 || shelf->shared->slots[i].used_ns <
                                                   shelf->shared->slots[oldest].used_ns))
                oldest = i;
        is_tried[oldest] = true;
        AUTO_CLOSE const int fd = lock(shelf->file_fds[oldest], LOCK_EX);
        if (fd < 0)
            continue;
        shelf->shared->slots[oldest].used_ns = 0;
        const uint64_t freed = size_of(fd);
        if (ftruncate(fd, 0) == 0 && (total -= freed) <= shelf->size_cap)
            return oldest;
    }
    return -1;
}

bool shelf_put(const struct shelf *shelf, const struct digest *key, const char *path, blob record)
{
    AUTO_CLOSE const int from = open(path, O_RDONLY | O_CLOEXEC);
    const uint64_t size = size_of(from);
    const int slot = size > 0 ? make_room(shelf, size) : -1;
    AUTO_CLOSE const int to = slot >= 0 ? lock(shelf->file_fds[slot], LOCK_EX) : -1;
    if (to < 0)
        return false;
    AUTO_CLOSE const int record_fd = open_anew(shelf->record_fds[slot], O_WRONLY | O_TRUNC);
    if (sendfile(to, from, NULL, size) != (ssize_t)size ||
        fd_write_all(record_fd, record.data, record.len) < 0) {
        close(open_anew(to, O_WRONLY | O_TRUNC));
        return false;
    }
    shelf->shared->slots[slot].key = *key;
    shelf_note_use(shelf, (size_t)slot);
    struct demand *demand = demand_for(shelf, key);
    demand->lacks = 0;
    demand->next_try_at = FIRST_TRY_AT;
    return true;
}
