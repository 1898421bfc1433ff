/* What accd reads from the disk. The input is a mode, and then settings, a manifest, or damage to
 * the database. It all happens in a temporary folder. */
#include <fcntl.h>
#include <stdlib.h>

#include "base/files.h"
#include "base/settings.h"
#include "base/target.h"
#include "cache/manifest.h"
#include "cache/schema.h"
#include "cache/store.h"
#include "protocol/stamps.h"
#include "tests/fuzz/input.h"

#define CACHE "cache"

enum { ENTRY_COUNT = 3, SMALL_CAP = 1000 };

static struct arena lasting;
static char *folder;
static int folder_fd;
static struct text database = {.arena = &lasting};
/* Most of the file is padding, so damage goes to the bytes that follow something else. */
static VECTOR(size_t) used_offsets;

static const char *path_of(struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/%s", folder, name);
}

static struct digest key_of(int number)
{
    return (struct digest){{(uint8_t)(number + 1)}};
}

static blob result_of(struct arena *arena, int number)
{
    return blob_of(arena_printf(arena, "%100d", number), 100);
}

static int put(struct store *store, struct arena *arena, int number, uint64_t cap)
{
    const struct digest key = key_of(number);
    const Wire__Manifest manifest = WIRE__MANIFEST__INIT;
    return store_put(store, &(struct addition){&key, &manifest, result_of(arena, number)}, cap);
}

static void remove_folder(void)
{
    folder_remove(folder);
}

static void set_up(void)
{
    folder = arena_printf(&lasting, "%s/accd-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    REQUIRE(mkdtemp(folder) && (folder_fd = open(folder, O_PATH)) >= 0);
    atexit(remove_folder);
    setenv("XDG_CONFIG_HOME", folder, 1);
    const char *cache = path_of(&lasting, CACHE);
    struct store *store;
    REQUIRE(folder_create(path_of(&lasting, "accd")) == 0 && folder_create(cache) == 0 &&
            file_write(path_of(&lasting, "a"), "a", 1) == 0);
    REQUIRE(schema_prepare(cache) == 0 && store_open(cache, 0, &store) == 0);
    for (int i = 0; i < ENTRY_COUNT; i++) {
        const struct digest key = key_of(i);
        REQUIRE(put(store, &lasting, i, UINT64_MAX) == 0 &&
                store_put_compiler(store, &key, result_of(&lasting, i)) == 0);
    }
    store_close(store);
    REQUIRE(file_read(path_of(&lasting, CACHE "/" SCHEMA_FILE_NAME), SIZE_MAX, &database) == 0);
    for (size_t i = 1; i < database.length; i++)
        if (database.data[i] || database.data[i - 1])
            PUSH(&lasting, used_offsets, i);
}

static void read_settings(struct input *input)
{
    const char *arch = input_text(input);
    const blob file = input_rest(input);
    target_parse(&input->arena, arch, &(struct target){0});
    REQUIRE(file_write(path_of(&input->arena, "accd/accd.conf"), file.data, file.len) == 0);
    struct settings settings;
    if (!settings_load(&input->arena, &settings))
        settings_daemon_hash(&settings);
}

static bool stays_inside(const char *path)
{
    return *path && *path != '/' && !strstr(path, "..");
}

static void check_manifest(struct input *input)
{
    struct arena *arena = &input->arena;
    Wire__Manifest *manifest =
        message_unpack(arena, &wire__manifest__descriptor, input_rest(input));
    if (!manifest)
        return;
    for (size_t i = 0; i < manifest->n_inputs; i++)
        if (!stays_inside(manifest->inputs[i]->path))
            manifest->inputs[i]->path = "./a";
    manifest_is_settled(manifest);
    stamps_match(folder_fd, manifest);
    stamps_match_beside_program(folder, manifest);
    const struct digest before = manifest_facts(manifest);
    if (manifest_verify(arena, folder_fd, manifest) == MANIFEST_STALE)
        return;
    const struct digest after = manifest_facts(manifest);
    REQUIRE(digest_equals(&before, after.bytes, DIGEST_SIZE));
}

/* Damage may lose a result, but never change one. */
static void look_up(struct store *store, struct arena *arena, int number)
{
    const struct digest key = key_of(number);
    struct entry entries[ENTRY_COUNT];
    const int count = store_list(store, &key, "", entries, ENTRY_COUNT);
    for (int i = 0; i < count; i++)
        if (store_load(store, arena, &key, &entries[i]) > 0)
            REQUIRE(blob_equals(entries[i].result, result_of(arena, number)));
    blob record;
    if (store_get_compiler(store, arena, &key, &record) > 0)
        REQUIRE(blob_equals(record, result_of(arena, number)));
}

static void use_damaged_store(struct input *input)
{
    struct arena *arena = &input->arena;
    char *damaged = arena_copy(arena, database.data, database.length);
    while (input->size > 0) {
        const size_t high = input_byte(input);
        const size_t at = used_offsets.items[(high << 8 | input_byte(input)) % used_offsets.count];
        damaged[at] = (char)input_byte(input);
    }
    const char *cache = path_of(arena, CACHE);
    folder_remove(cache);
    REQUIRE(folder_create(cache) == 0 &&
            file_write(path_of(arena, CACHE "/" SCHEMA_FILE_NAME), damaged, database.length) == 0);
    struct store *store;
    if (schema_prepare(cache) < 0 || store_open(cache, 0, &store) < 0)
        return;
    for (int i = 0; i < ENTRY_COUNT; i++)
        look_up(store, arena, i);
    put(store, arena, ENTRY_COUNT, SMALL_CAP);
    look_up(store, arena, ENTRY_COUNT);
    store_trim(store, 1);
    store_close(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const uses[])(struct input *) = {read_settings, check_manifest,
                                                   use_damaged_store};
    AUTO_INPUT struct input input = {data, size};
    if (!folder)
        set_up();
    uses[input_byte(&input) % COUNT_OF(uses)](&input);
    return 0;
}
