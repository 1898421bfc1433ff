/* The remote stores' setting and formats. */
#include <zstd.h>

#include "remote/address.h"
#include "remote/entry.h"
#include "remote/seal.h"
#include "tests/support/random.h"
#include "tests/support/sandbox.h"

static void release_arena(void)
{
    arena_release(&test_arena);
}

TestSuite(remote_formats, .fini = release_arena, .timeout = 300);

#define BLOB(literal) blob_of(literal, sizeof(literal) - 1)

static const char *places_of(const char *setting)
{
    address_list addresses = {0};
    const char *problem = addresses_parse(&test_arena, setting, &addresses);
    string_list places = {0};
    FOR_EACH(address, addresses)
        PUSH(&test_arena, places,
             format("%s%s", address->place, address->is_read_only ? " (r)" : ""));
    return problem ?: string_join(&test_arena, &places, " + ");
}

Test(remote_formats, the_setting_lists_stores_however_it_is_spaced)
{
    clearenv();
    setenv("HOME", "/home/é", 1);
    const char *const cases[][2] = {
        {" /a/ ,\t~/b\r\n", "/a + /home/é/b"},
        {"/my store, really/x file:///c", "/my store, really/x + /c"},
        {"HTTP://h/a/|Read-Only,https://u:p@h | ca-file = /my ca.pem",
         "HTTP://h/a (r) + https://u:p@h"},
        {"/a|public-key=/k", "/a (r)"},
        {"s3://b/p/", "https://b.s3.us-east-1.amazonaws.com/p"},
        {"s3://b.c|region=eu-north-1", "https://s3.eu-north-1.amazonaws.com/b.c"},
        {"s3://b/p|endpoint=http://h:9/ /a", "http://h:9/b/p + /a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(places_of(cases[i][0]), cases[i][1]);
    for (const char *const *bad =
             STRINGS("a", "ftp://h", "http://", "http://h/a?b", "s3://", "s3://b/a b",
                     "/a|readonly", "/a|ca-file=/b", "http://h|ca-file=b", "/a|region=b",
                     "s3://b|region=a:b", "/a|public-key=/b|signing-key=/c");
         *bad; bad++)
        cr_expect(starts_with(places_of(*bad), "store 1 of ACCD_REMOTE: "), "%s", *bad);
}

Test(remote_formats, no_password_is_shown_whatever_is_in_it)
{
    static const char *const pieces[] = {"/", "@", "|", ":", ",", " ",
                                         "=", "#", "?", "%", "x", "SECRET"};
    struct random random = {{1, 2, 3}};
    for (int i = 0; i < 3000; i++) {
        const char *setting =
            format("https://ana:%s%sSECRET%s%s@host/accd", PICK(&random, pieces),
                   PICK(&random, pieces), PICK(&random, pieces), PICK(&random, pieces));
        address_list addresses = {0};
        const char *problem = addresses_parse(&test_arena, setting, &addresses);
        cr_assert(!problem || !strstr(problem, "SECRET"), "%s", setting);
        FOR_EACH(address, addresses)
            cr_assert(!strstr(address->shown, "SECRET"), "%s", setting);
    }
}

static const char private_key[] =
    "-----BEGIN PRIVATE KEY-----\n"
    "MC4CAQAwBQYDK2VwBCIEIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\n"
    "-----END PRIVATE KEY-----\n";

static struct seal seal_of_kind(bool is_signed)
{
    struct seal seal = seal_from_secret(BLOB("secret"));
    cr_assert(!is_signed || seal_from_pem(BLOB(private_key), true, &seal));
    return seal;
}

static bool opens(const struct seal *seal, const char *name, blob object, blob *ret)
{
    return seal_open(seal, name, blob_copy(&test_arena, object), ret);
}

Test(remote_formats, every_change_to_a_sealed_object_is_noticed)
{
    struct random random = {{4, 5, 6}};
    for (int i = 0; i < 400; i++) {
        const struct seal seal = seal_of_kind(i % 2);
        const size_t size = random_below(&random, 100);
        const blob plain = blob_of(format("%100d", i) + 100 - size, size);
        blob object = seal_close(&test_arena, &seal, "name", plain);
        blob opened;
        cr_assert(opens(&seal, "name", object, &opened) && blob_equals(opened, plain));
        cr_assert_not(opens(&seal, "other", object, &opened));
        cr_assert_not(
            opens(&seal, "name", blob_of(object.data, random_below(&random, object.len)), &opened));
        object.data[random_below(&random, object.len)] ^= 1 << random_below(&random, 8);
        cr_assert_not(opens(&seal, "name", object, &opened));
        EVP_PKEY_free(seal.signer);
    }
}

Test(remote_formats, a_size_is_refused_before_it_is_decompressed)
{
    /* The header of a zstd frame of 1 TiB. */
    const blob huge = BLOB("\x28\xb5\x2f\xfd\xe0\0\0\0\0\0\x01\0\0\x01\0\0");
    cr_assert_eq(ZSTD_getFrameContentSize(huge.data, huge.len), UINT64_C(1) << 40);
    cr_expect_null(entry_unpack(&test_arena, huge));
}

/* These bytes are released, and must never be changed. */
Test(remote_formats, objects_of_format_1_are_found_and_opened)
{
    static const struct {
        const char *path;
        const char *hex;
    } released[] = {
        {"293710e5c0527638/de4e3a03e7ab5f52a514cd3be167257ac41b55fef34399ef44e5fbcde8af2eab",
         "61636364656e63315fb038680d979aff390d82763c8b4cab3238e295f9ca81cd988afdd4cacab599b9ba"
         "67edc4aa9c403e2e28e92311af4d79119e047e775168865855591787a2bdf3eeec56aaf628973f44cfa0"
         "dc19723c3f"},
        {"0ad2002a7458fb32/df48fb8e1567a61dd1f042dd269ecbfa40019503f81634da7cec57b1063b3828",
         "61636364736967319095265764722c6e8eb2ba62c77dd78e82e73a32f0421bdcd5287766dd07600320b1"
         "24cacf7286075fbdb025fc50ac2e6e0a0ba0f0149ade25bee3ff405a340928b52ffd2018c100000a0312"
         "012f1206726573756c741807210088f02b45eff618"},
    };
    for (size_t i = 0; i < COUNT_OF(released); i++) {
        const struct seal seal = seal_of_kind(i);
        const char *name = seal_name(&test_arena, &seal, &(struct digest){{1}}, 3);
        cr_expect_str_eq(format("%s/%s", seal.folder, name), released[i].path);
        blob object = {.data = arena_alloc(&test_arena, strlen(released[i].hex))};
        OPENSSL_hexstr2buf_ex(object.data, strlen(released[i].hex), &object.len, released[i].hex,
                              0);
        blob content;
        cr_assert(seal_open(&seal, name, object, &content));
        const Remote__Entry *entry = entry_unpack(&test_arena, content);
        cr_assert(entry && blob_equals(entry->result, BLOB("result")) && entry->compile_us == 7);
        const Wire__Manifest *manifest =
            message_unpack(&test_arena, &wire__manifest__descriptor, entry->manifest);
        cr_expect_str_eq(manifest->folder, "/");
        EVP_PKEY_free(seal.signer);
    }
}
