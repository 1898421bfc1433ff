#include "remote/seal.h"

#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <stdlib.h>

#include "base/text.h"

enum { MAGIC_SIZE = 8, SALT_SIZE = 32, TAG_SIZE = 16, NONCE_SIZE = 12, SIGNATURE_SIZE = 64 };

/* Both kinds are the magic, a proof, and the content. */
static const char *magic_of(const struct seal *seal)
{
    return seal->signer ? "accdsig1" : "accdenc1";
}

static size_t header_size(const struct seal *seal)
{
    return MAGIC_SIZE + (seal->signer ? SIGNATURE_SIZE : SALT_SIZE + TAG_SIZE);
}

/* Only a broken OpenSSL fails here, and nothing must go out unsealed. */
static void require(bool succeeded)
{
    if (!succeeded)
        abort();
}

static struct digest digest_of(const char *purpose, const char *name, blob data)
{
    struct hasher hasher = hasher_start();
    hasher_add_string(&hasher, purpose, name);
    hasher_add(&hasher, "data", data.data, data.len);
    return hasher_finish(&hasher);
}

static struct digest derive(const struct seal *seal, const char *purpose, const char *name,
                            blob data)
{
    const struct digest message = digest_of(purpose, name, data);
    struct digest derived;
    require(HMAC(EVP_sha256(), seal->secret.bytes, DIGEST_SIZE, message.bytes, DIGEST_SIZE,
                 derived.bytes, NULL));
    return derived;
}

static struct seal seal_of(const char *kind, blob material, EVP_PKEY *signer)
{
    AUTO_ARENA struct arena arena = {0};
    struct seal seal = {digest_of("accd remote 1", kind, material), signer};
    const struct digest folder = derive(&seal, "folder", "", blob_of("", 0));
    memcpy(seal.folder, digest_hex(&arena, &folder), SEAL_FOLDER_LENGTH);
    return seal;
}

struct seal seal_from_secret(blob secret)
{
    return seal_of("secret", secret, NULL);
}

bool seal_from_pem(blob pem, bool is_private, struct seal *ret)
{
    BIO *input = BIO_new_mem_buf(pem.data, (int)pem.len);
    require(input);
    /* The empty passphrase keeps OpenSSL from asking the terminal. */
    EVP_PKEY *key = is_private ? PEM_read_bio_PrivateKey(input, NULL, NULL, "")
                               : PEM_read_bio_PUBKEY(input, NULL, NULL, "");
    BIO_free(input);
    uint8_t raw[32];
    size_t size = sizeof raw;
    if (!key || !EVP_PKEY_is_a(key, "ED25519") || !EVP_PKEY_get_raw_public_key(key, raw, &size)) {
        EVP_PKEY_free(key);
        return false;
    }
    *ret = seal_of("ed25519", blob_of(raw, size), key);
    return true;
}

const char *seal_name(struct arena *arena, const struct seal *seal, const struct digest *key,
                      unsigned slot)
{
    const struct digest name =
        derive(seal, "name", arena_printf(arena, "%u", slot), blob_of(key->bytes, DIGEST_SIZE));
    return digest_hex(arena, &name);
}

/* In place. Each object has a key of its own, so the nonce can be fixed. */
static bool run_cipher(const struct seal *seal, const char *name, uint8_t *proof, blob content,
                       bool encrypts)
{
    if (encrypts)
        require(RAND_bytes(proof, SALT_SIZE) == 1);
    const struct digest key = derive(seal, "object", name, blob_of(proof, SALT_SIZE));
    uint8_t *tag = proof + SALT_SIZE;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int size;
    require(context &&
            EVP_CipherInit_ex(context, EVP_aes_256_gcm(), NULL, key.bytes, (uint8_t[NONCE_SIZE]){0},
                              encrypts) &&
            EVP_CipherUpdate(context, content.data, &size, content.data, (int)content.len));
    const bool holds =
        (encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag) == 1) &&
        EVP_CipherFinal_ex(context, content.data + content.len, &size) == 1 &&
        (!encrypts || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag) == 1);
    EVP_CIPHER_CTX_free(context);
    return holds;
}

static bool run_signer(const struct seal *seal, const char *name, uint8_t *proof, blob content,
                       bool signs)
{
    const struct digest message = digest_of("accd signed 1", name, content);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    require(context);
    const bool holds = signs ? EVP_DigestSignInit(context, NULL, NULL, NULL, seal->signer) == 1 &&
                                   EVP_DigestSign(context, proof, &(size_t){SIGNATURE_SIZE},
                                                  message.bytes, DIGEST_SIZE) == 1
                             : EVP_DigestVerifyInit(context, NULL, NULL, NULL, seal->signer) == 1 &&
                                   EVP_DigestVerify(context, proof, SIGNATURE_SIZE, message.bytes,
                                                    DIGEST_SIZE) == 1;
    EVP_MD_CTX_free(context);
    return holds;
}

static blob content_of(const struct seal *seal, blob object)
{
    return blob_of(object.data + header_size(seal), object.len - header_size(seal));
}

static bool prove(const struct seal *seal, const char *name, blob object, bool closes)
{
    return (seal->signer ? run_signer : run_cipher)(seal, name, object.data + MAGIC_SIZE,
                                                    content_of(seal, object), closes);
}

blob seal_close(struct arena *arena, const struct seal *seal, const char *name, blob plain)
{
    const size_t size = header_size(seal) + plain.len;
    const blob object = blob_of(arena_alloc(arena, size), size);
    memcpy(object.data, magic_of(seal), MAGIC_SIZE);
    memcpy(content_of(seal, object).data, blob_string(plain), plain.len);
    require(prove(seal, name, object, true));
    return object;
}

bool seal_open(const struct seal *seal, const char *name, blob object, blob *ret)
{
    if (object.len < header_size(seal) || memcmp(object.data, magic_of(seal), MAGIC_SIZE) != 0 ||
        !prove(seal, name, object, false))
        return false;
    *ret = content_of(seal, object);
    return true;
}
