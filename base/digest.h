/* SHA-256 over labelled fields. Needs OpenSSL, so the client does not use it. */
#pragma once

#include <openssl/evp.h>

#include "base/arena.h"

enum { DIGEST_SIZE = 32 };

struct digest {
    uint8_t bytes[DIGEST_SIZE];
};

struct hasher {
    EVP_MD_CTX *context;
};

struct hasher hasher_start(void);
/* Labels and lengths are hashed too, so that neighbouring fields cannot run together. */
void hasher_add(struct hasher *hasher, const char *label, const void *data, size_t size);
void hasher_add_string(struct hasher *hasher, const char *label, const char *value);
void hasher_add_number(struct hasher *hasher, const char *label, uint64_t value);
struct digest hasher_finish(struct hasher *hasher);

/* The plain SHA-256 of the rest of a file. Returns 0 or a negative errno. */
int digest_file(int fd, struct digest *ret);
bool digest_equals(const struct digest *digest, const void *bytes, size_t size);
char *digest_hex(struct arena *arena, const struct digest *digest);
