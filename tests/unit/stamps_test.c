/* The check of many files, which goes folder by folder. */
#include <fcntl.h>
#include <sys/resource.h>

#include "cache/manifest.h"
#include "protocol/stamps.h"
#include "tests/support/sandbox.h"

SANDBOX_SUITE(stamps);

static VECTOR(Wire__Input *) inputs;

static Wire__Input *add(Wire__Input__Kind kind, const char *path)
{
    Wire__Input *input = ARENA_NEW(&test_arena, Wire__Input, 1);
    wire__input__init(input);
    input->kind = kind;
    input->path = (char *)path;
    cr_assert_eq(manifest_observe(&test_arena, AT_FDCWD, input), 0);
    PUSH(&test_arena, inputs, input);
    return input;
}

static void add_files(const char *folder, int count)
{
    for (int i = 0; i < count; i++) {
        put_file(format("%s/%d.h", folder, i), "text");
        add(WIRE__INPUT__KIND__CONTENT, format("%s/%d.h", folder, i));
    }
}

static bool all_match(void)
{
    Wire__Manifest manifest = WIRE__MANIFEST__INIT;
    manifest.inputs = inputs.items;
    manifest.n_inputs = inputs.count;
    return stamps_match(AT_FDCWD, &manifest);
}

Test(stamps, no_file_is_left_out)
{
    for (int i = 0; i < 66; i++)
        add_files(format("folder-%d", i), i);
    cr_assert_gt(inputs.count, 2100);
    FOR_EACH(input, inputs) {
        (*input)->stamp->ctime_ns++;
        cr_assert_not(all_match(), "%s", (*input)->path);
        (*input)->stamp->ctime_ns--;
    }
    cr_expect(all_match());
}

/* The two hold the same files, so only a look in the right one shows the change. */
Test(stamps, folders_with_like_names_are_told_apart)
{
    add_files("a/long/include", 8);
    must_run("mkdir b && ln -s ../a/long b/long");
    for (int i = 0; i < 8; i++)
        add(WIRE__INPUT__KIND__CONTENT, format("b/long/include/%d.h", i));
    cr_expect(all_match());
    must_run("rm b/long && cp -a a/long b/long");
    cr_expect_not(all_match());
}

Test(stamps, a_folder_that_is_relinked_or_gone_is_noticed)
{
    must_run("mkdir one && ln -s one link");
    add_files("link", 8);
    must_run("cp -a one two && ln -sfn two link");
    cr_expect_not(all_match());
    must_run("rm link");
    cr_expect_not(all_match());
    must_run("ln -s one link");
    cr_expect(all_match());
}

Test(stamps, failed_look_ups_are_checked_among_the_files)
{
    add_files("include", 8);
    must_run("mkdir include/sub");
    Wire__Input *absence = add(WIRE__INPUT__KIND__ABSENT, "include/sub");
    absence->names = (char *[]){"new.h"};
    absence->n_names = 1;
    add(WIRE__INPUT__KIND__DANGLING, "include/broken");
    for (int i = 0; i < 8; i++)
        add(WIRE__INPUT__KIND__DANGLING, "include/other/");
    cr_expect(all_match());
    for (const char *const *path = STRINGS("sub/new.h", "broken", "other"); *path; path++) {
        must_run("mkdir include/%s", *path);
        cr_expect_not(all_match(), "%s", *path);
        must_run("rmdir include/%s", *path);
        cr_expect(all_match());
    }
}

Test(stamps, it_needs_no_free_descriptor)
{
    add_files("include", 8);
    struct rlimit limit;
    cr_assert_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max});
    const bool matches = all_match();
    inputs.items[5]->stamp->size++;
    const bool matches_after_change = all_match();
    setrlimit(RLIMIT_NOFILE, &limit);
    cr_expect(matches && !matches_after_change);
}
