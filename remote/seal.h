/* Names objects, and makes them tamper-proof under those names: encrypted with a secret, or signed
 * for anyone to read. The format is in docs/clusters.md. A loaded seal may be used by any thread.
 */
#pragma once

#include "base/digest.h"
#include "protocol/message.h"

enum { SEAL_FOLDER_LENGTH = 16 };

struct seal {
    struct digest secret;                /* of a signed store, derived from its public key */
    EVP_PKEY *signer;                    /* NULL unless the store is signed */
    char folder[SEAL_FOLDER_LENGTH + 1]; /* holds all objects of this key */
};

struct seal seal_from_secret(blob secret);
/* False unless `pem` is an Ed25519 key of that kind. */
bool seal_from_pem(blob pem, bool is_private, struct seal *ret);

const char *seal_name(struct arena *arena, const struct seal *seal, const struct digest *key,
                      unsigned slot);
blob seal_close(struct arena *arena, const struct seal *seal, const char *name, blob plain);
/* Works in place. False if the object is not what this key sealed under this name. */
bool seal_open(const struct seal *seal, const char *name, blob object, blob *ret);
