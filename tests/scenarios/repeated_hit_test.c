/* The daemon answers a repeated hit from its memory, but the store still decides. */
#include <sqlite3.h>

#include "tests/support/modules.h"

SANDBOX_SUITE(repeated_hit);

static void expect_value(const char *origin, float value)
{
    cr_expect_str_eq(origin_of("k.c --arch host -o module"), origin);
    cr_expect(yields("host", "module", value));
}

static void compile_and_hit_often(const char *header, float value)
{
    put_file("value.h", header);
    let_files_settle();
    expect_value("miss", value);
    for (int i = 0; i < 3; i++)
        expect_value("hit", value);
}

Test(repeated_hit, follows_the_headers_and_the_store)
{
    put_file("k.c", "#include \"value.h\"\nfloat value(void) { return VALUE; }" VALUE_KERNEL);
    compile_and_hit_often("#define VALUE 11.5f\n", 11.5f);
    compile_and_hit_often("#define VALUE 22.5f\n", 22.5f);
    put_file("value.h", "#define VALUE 11.5f\n");
    expect_value("hit", 11.5f);

    /* As another daemon's eviction would. */
    sqlite3 *db;
    cr_assert_eq(sqlite3_open("../cache/cache.db", &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 10000);
    cr_assert_eq(sqlite3_exec(db, "DELETE FROM entries", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    compile_and_hit_often("#define VALUE 33.5f\n", 33.5f);
}
