#include "base/digest.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/text.h"

static EVP_MD *sha256;

/* OpenSSL fails here only when it is out of memory or broken, and a wrong digest is never safe. */
static void require(bool succeeded)
{
    if (!succeeded)
        abort();
}

static void fetch_sha256(void)
{
    OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, NULL);
    sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
}

struct hasher hasher_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_sha256);
    const struct hasher hasher = {EVP_MD_CTX_new()};
    require(hasher.context && EVP_DigestInit_ex(hasher.context, sha256, NULL));
    return hasher;
}

void hasher_add(struct hasher *hasher, const char *label, const void *data, size_t size)
{
    const uint64_t length = htole64(size);
    require(EVP_DigestUpdate(hasher->context, label, strlen(label) + 1) &&
            EVP_DigestUpdate(hasher->context, &length, sizeof length) &&
            EVP_DigestUpdate(hasher->context, data, size));
}

void hasher_add_string(struct hasher *hasher, const char *label, const char *value)
{
    hasher_add(hasher, label, value, strlen(value));
}

void hasher_add_number(struct hasher *hasher, const char *label, uint64_t value)
{
    value = htole64(value);
    hasher_add(hasher, label, &value, sizeof value);
}

struct digest hasher_finish(struct hasher *hasher)
{
    struct digest digest;
    require(EVP_DigestFinal_ex(hasher->context, digest.bytes, NULL));
    EVP_MD_CTX_free(hasher->context);
    hasher->context = NULL;
    return digest;
}

int digest_file(int fd, struct digest *ret)
{
    struct hasher hasher = hasher_start();
    char chunk[64 * 1024];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk))) > 0)
        require(EVP_DigestUpdate(hasher.context, chunk, (size_t)got));
    const int r = got < 0 ? -errno : 0;
    *ret = hasher_finish(&hasher);
    return r;
}

bool digest_equals(const struct digest *digest, const void *bytes, size_t size)
{
    return size == DIGEST_SIZE && memcmp(digest->bytes, bytes, DIGEST_SIZE) == 0;
}

char *digest_hex(struct arena *arena, const struct digest *digest)
{
    struct text hex = {.arena = arena};
    text_add_hex(&hex, digest->bytes, DIGEST_SIZE);
    return hex.data;
}
