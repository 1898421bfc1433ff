#include "base/passwords.h"
#include "base/settings.h"
#include "tests/support/random.h"
#include "tests/support/sandbox.h"

SANDBOX_SUITE(settings);

#define CONFIG "../config/accd/accd.conf"

Test(settings, amounts_parse_as_people_write_them)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"10G", UINT64_C(10) << 30},
                 {" 10 GiB ", UINT64_C(10) << 30},
                 {"10gb", UINT64_C(10) << 30},
                 {"1.5m", 3 << 19},
                 {"4096", 4096},
                 {"", UINT64_C(5) << 30}};
    struct settings settings;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        setenv("ACCD_MAX_SIZE", sizes[i].text, 1);
        cr_assert_null(settings_load(&test_arena, &settings));
        cr_expect_eq(settings.max_size, sizes[i].bytes, "%s", sizes[i].text);
    }
    static const char *const wrong[] = {"-1", "G", "10 gigs", "1,5G", "99999999999T"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        setenv("ACCD_MAX_SIZE", wrong[i], 1);
        cr_expect_not_null(settings_load(&test_arena, &settings), "%s", wrong[i]);
    }
}

Test(settings, the_environment_overrides_the_file)
{
    put_file(CONFIG,
             "\xef\xbb\xbf# comment\r\nworkers = 3\r\n  Time_Limit=2m\r\ndisable = Yes\r\n");
    setenv("ACCD_WORKERS", "5", 1);
    struct settings settings;
    cr_assert_null(settings_load(&test_arena, &settings));
    cr_expect(settings.workers == 5 && settings.time_limit == 120000 && settings.disable);
}

Test(settings, a_mistake_in_the_file_has_its_line)
{
    struct settings settings;
    put_file(CONFIG, "workers = 3\nmax_sise = 1G\n");
    expect_contains(settings_load(&test_arena, &settings),
                    "accd.conf:2: 'max_sise' is not a setting");
    put_file(CONFIG, "nvrtc = ~/lib/libnvrtc.so\ncache_dir = cache\n");
    setenv("HOME", "/home", 1);
    expect_contains(settings_load(&test_arena, &settings),
                    "accd.conf:2: cache_dir must be an absolute path");
    cr_expect_str_eq(settings.nvrtc, "/home/lib/libnvrtc.so");
}

Test(settings, a_long_line_is_read_whole)
{
    const char *stores = format("https://a.invalid/%05000d", 7);
    put_file(CONFIG, format("# %05000d\nremote = %s\nworkers = 3", 0, stores));
    struct settings settings;
    cr_assert_null(settings_load(&test_arena, &settings));
    cr_expect_str_eq(settings.remote, stores);
    cr_expect_eq(settings.workers, 3);
}

Test(settings, values_parse_as_people_write_them)
{
    static const char *const lines[][2] = {
        {"[accd]\ncc: /a b", "/a b"},
        {"cc\t=\t/a\t# why\r", "/a"},
        {"cc = /a ; why", "/a"},
        {"cc\u00a0=\u00a0/a", "/a"},
        {"cc=/a#b;c=d:e", "/a#b;c=d:e"},
        {"cc = \"/a #b\" # why", "/a #b"},
        {"cc = '/é'", "/é"},
        {"; x\rcc = /a\r", "/a"},
        {"cc = /a\ncc = # none", "cc"},
    };
    struct settings settings;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        put_file(CONFIG, lines[i][0]);
        cr_assert_null(settings_load(&test_arena, &settings), "%s", lines[i][0]);
        cr_expect_str_eq(settings.cc, lines[i][1]);
    }
}

Test(settings, what_is_no_settings_file_is_refused)
{
    struct settings settings;
    put_file(CONFIG, "workers 3\n");
    expect_contains(settings_load(&test_arena, &settings), "accd.conf:1: expected 'key = value'");
    cr_assert_eq(file_write(CONFIG, "\xff\xfe#\0\n\0", 6), 0);
    expect_contains(settings_load(&test_arena, &settings), "UTF-8");
    cr_assert_eq(truncate(CONFIG, 1L << 30), 0);
    expect_contains(settings_load(&test_arena, &settings), "over 1 MiB");
}

Test(settings, any_one_slip_leads_back_to_a_setting)
{
    const struct settings_survey survey = settings_survey(&test_arena);
    FOR_EACH(state, survey.states) {
        const char *key = state->key;
        for (int at = 0; strlen(key) > 3 && key[at + 1]; at++) {
            const char *const *slips = STRINGS(
                format("%.*s%s", at, key, key + at + 1), format("%.*sq%s", at, key, key + at),
                format("%.*s%c%c%s", at, key, key[at + 1], key[at], key + at + 2));
            for (; *slips; slips++) {
                const char *found = NULL;
                const char *problem = settings_find_key(&test_arena, *slips, &found);
                expect_contains(problem ? problem : format("'%s'?", found), format("'%s'?", key));
            }
        }
    }
}

Test(settings, no_part_of_any_password_is_shown)
{
    static const char characters[] = "ZZZ@:/,; #?=%|";
    struct random random = {{9}};
    for (int round = 0; round < 2000; round++) {
        struct text stores = {.arena = &test_arena};
        for (int store = 0; store < 3; store++) {
            text_printf(&stores, "/folder https://user:");
            for (int i = 0; i < 6; i++)
                text_add(&stores, &characters[random_below(&random, sizeof characters - 1)], 1);
            text_printf(&stores, "@host%d:80/path,", store);
        }
        const char *shown = passwords_hidden(&test_arena, stores.data);
        cr_assert_null(strchr(shown, 'Z'), "%s became %s", stores.data, shown);
        cr_assert_not_null(strstr(shown, "@host1:80/path"), "%s became %s", stores.data, shown);
    }
}
