#include "base/settings.h"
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
