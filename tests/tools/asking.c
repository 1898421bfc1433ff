#include "tests/tools/asking.h"

#include <signal.h>
#include <sqlite3.h>
#include <stdlib.h>

static void *allocate(size_t size)
{
    return arena_alloc(&test_arena, size);
}

static void keep(void *memory)
{
    (void)memory;
}

const json_t *ask_json(const char *pattern, ...)
{
    struct text command = {.arena = &test_arena};
    va_list arguments;
    va_start(arguments, pattern);
    text_vprintf(&command, pattern, arguments);
    va_end(arguments);
    const char *output = must_run("accdctl %s --json 2>../warnings", command.data);
    json_set_alloc_funcs(allocate, keep);
    const json_t *value = json_loads(output, 0, NULL);
    cr_assert_not_null(value, "not JSON:\n%s", output);
    return value;
}

const json_t *member(const json_t *value, const char *path)
{
    const json_t *found = value;
    string_list steps = {0};
    string_split(&test_arena, path, ".", &steps);
    FOR_EACH(step, steps)
        found = json_is_array(found) ? json_array_get(found, strtoul(*step, NULL, 10))
                                     : json_object_get(found, *step);
    cr_assert_not_null(found, "no %s in %s", path, json_dumps(value, 0));
    return found;
}

const char *text_at(const json_t *value, const char *path)
{
    const char *text = json_string_value(member(value, path));
    return text ? text : "";
}

long long number_at(const json_t *value, const char *path)
{
    cr_assert(json_is_integer(member(value, path)), "%s is not an integer", path);
    return json_integer_value(member(value, path));
}

size_t length_at(const json_t *value, const char *path)
{
    cr_assert(json_is_array(member(value, path)), "%s is not a list", path);
    return json_array_size(member(value, path));
}

void expect_host(const char *origin, const char *arguments)
{
    const char *found = origin_of("--arch host -o module %s", arguments);
    cr_expect_str_eq(found, origin, "%s: %s, not %s", arguments, found, origin);
}

void expect_number(const char *origin, int number)
{
    put_file(format("%d.c", number), format("float value(void) { return %d; }\n", number));
    expect_host(origin, format("%d.c", number));
    cr_expect(yields("host", "module", (float)number));
}

void put_bulky_source(int number, int kibibytes)
{
    must_run("head -c %dK /dev/urandom > %d.bin", kibibytes, number);
    put_file(format("%d.c", number),
             format("__asm__(\".section .rodata; .incbin \\\"%d.bin\\\"; .previous\");\n", number));
}

void expect_status(int status, const char *command, const char *message)
{
    const struct ran ran = run("%s", command);
    cr_expect_eq(ran.status, status, "'%s' gave %d:\n%s", command, ran.status, ran.output);
    expect_contains(ran.output, message);
}

const char *latest_entry(void)
{
    return text_at(ask_json("list -n 1"), "entries.0.entry");
}

void execute_sql(const char *sql)
{
    sqlite3 *db;
    cr_assert_eq(sqlite3_open(format("%s/cache.db", getenv("ACCD_CACHE_DIR")), &db), SQLITE_OK);
    sqlite3_busy_timeout(db, 10000);
    cr_assert_eq(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK, "%s", sqlite3_errmsg(db));
    sqlite3_close(db);
}

void switch_cache(const char *name)
{
    kill_daemon(SIGTERM);
    setenv("ACCD_CACHE_DIR", format("%s/%s", sandbox_root, name), 1);
}

void ignore_progress(uint64_t done, uint64_t total)
{
    cr_assert_leq(done, total);
}
