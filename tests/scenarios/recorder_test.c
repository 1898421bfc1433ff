/* A hook that is missing fails silently, so the manifest is compared with what strace sees. */
#include <sqlite3.h>
#include <zstd.h>

#include "protocol/message.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(recorder);

static const Wire__Manifest *stored_manifest(void)
{
    sqlite3 *db;
    sqlite3_stmt *row;
    cr_assert_eq(sqlite3_open("../cache/cache.db", &db), SQLITE_OK);
    cr_assert_eq(sqlite3_prepare_v2(db, "SELECT manifest FROM payloads", -1, &row, NULL),
                 SQLITE_OK);
    cr_assert_eq(sqlite3_step(row), SQLITE_ROW);
    enum { ROOM = 1 << 20 };
    char *plain = arena_alloc(&test_arena, ROOM);
    const void *packed = sqlite3_column_blob(row, 0);
    const size_t size = ZSTD_decompress(plain, ROOM, packed, (size_t)sqlite3_column_bytes(row, 0));
    sqlite3_finalize(row);
    sqlite3_close(db);
    cr_assert_not(ZSTD_isError(size));
    return message_unpack(&test_arena, &wire__manifest__descriptor, blob_of(plain, size));
}

static const char *without_dot(const char *path)
{
    return starts_with(path, "./") ? path + 2 : path;
}

static bool covers(const Wire__Manifest *manifest, const char *path)
{
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        const Wire__Input *input = manifest->inputs[i];
        if (equals(without_dot(input->path), path))
            return true;
        for (size_t j = 0; j < input->n_names; j++)
            if (starts_with(format("%s/", path),
                            without_dot(format("%s/%s/", input->path, input->names[j]))))
                return true;
    }
    return false;
}

EVERY_TARGET_TEST(recorder, the_manifest_has_every_path_that_the_compiler_tries)
{
    need(run("strace -o /dev/null true").status == 0, "strace");
    put_file("mine-k.c", "#include <mine-a.h>\n#if __has_include(<mine-dir/mine-c.h>) || "
                         "__has_include(\"mine-d.h\")\n#endif\n"
                         "float value(void) { return 1; }" VALUE_KERNEL);
    put_file("mine-last/mine-a.h", "#include \"mine-b.h\"\n");
    put_file("mine-first/mine-b.h", "#pragma once\n");
    const char *command = format(
        "accdctl compile mine-k.c --arch %s -o module -Imine-none -Imine-first -Imine-last", arch);
    must_run("%s", command);
    const Wire__Manifest *manifest = stored_manifest();

    /* LeakSanitizer cannot work under ptrace. */
    string_list paths = {0};
    string_split(&test_arena,
                 must_run("ASAN_OPTIONS=detect_leaks=0 ACCD_DISABLE=1 strace -f -s 4096 -e "
                          "trace=%%file -o trace %s 2>/dev/null && "
                          "grep -vE 'execve|mine-k.c' trace | grep -oE '\"(\\./)?mine-[^\"]*' | "
                          "cut -c2- | sort -u",
                          command),
                 "\n", &paths);
    cr_assert_geq(paths.count, 8);
    FOR_EACH(path, paths)
        cr_expect(covers(manifest, without_dot(*path)), "the manifest lacks %s", *path);
}
