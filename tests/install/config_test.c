#include <stdlib.h>

#include "base/settings.h"
#include "tests/install/report.h"

SANDBOX_SUITE(config);

#define CONFIG "../config/accd/accd.conf"

Test(config, every_setting_has_its_value_and_origin)
{
    put_file(CONFIG, "# ours\nworkers = 3\nmax_size = 2G\ndisable = on\n");
    setenv("ACCD_MAX_SIZE", "10 GiB", 1);
    const char *report = flat_json(0, "accdctl config --json");
    expect_contains(report, ".max_size.value=10737418240\n.settings.max_size.text=10G\n"
                            ".settings.max_size.origin=environment\n");
    expect_contains(report, format(".workers.origin=%s/config/accd/accd.conf:2\n", sandbox_root));
    expect_contains(report, ".time_limit.value=600000\n.settings.time_limit.text=10m\n"
                            ".settings.time_limit.origin=default\n");
    expect_contains(report, ".disable.value=true\n");
    expect_contains(report, ".remote.value=null\n");
    const char *table = must_run("accdctl config | tr -s ' '");
#define EXPECT_ROW(key, ...) expect_contains(table, "\n" #key " = ");
    SETTINGS(EXPECT_ROW)
    expect_contains(table, "\nmax_size = 10G # environment\n");
    cr_expect_eq(daemon_pid(), 0);
}

Test(config, it_shows_what_the_daemon_uses)
{
    put_file(CONFIG, "max_size = 1.5gb\n");
    cr_expect_str_eq(must_run("accdctl config max_size"), "1536M\n");
    cr_expect_str_eq(must_run("accdctl config ACCD_MAX_SIZE"), "1536M\n");
    cr_expect_eq(counter("max_bytes"), 1536LL << 20);
}

Test(config, its_output_is_a_settings_file)
{
    const char *given = "ACCD_MAX_SIZE=1234567 ACCD_TIME_LIMIT=1.5 ACCD_CC='/a #b/ç c' "
                        "ACCD_CXX=' \"x' ACCD_DISABLE=TRUE";
    const char *values = "accdctl config --json | grep '\"value\"'";
    const char *expected = must_run("%s %s", given, values);
    put_file(CONFIG, must_run("%s accdctl config --verbose", given));
    cr_expect_str_eq(must_run("%s", values), expected);
}

Test(config, every_mistake_is_named_with_the_nearest_setting)
{
    put_file(CONFIG, "max_sise = 1G\nworkers = many\nACCD_CACHE_DIR = /x\ncolour = no\n");
    const struct ran ran = run("ACCD_TIMELIMIT=1 accd_log=x accdctl config");
    cr_expect_eq(ran.status, 1);
    expect_contains(ran.output, "conf:1: 'max_sise' is not a setting; did you mean 'max_size'?");
    expect_contains(ran.output, "conf:2: workers must be a number, not 'many'");
    expect_contains(ran.output, "conf:3: 'accd_cache_dir' is not a setting; did you mean 'cache_d");
    expect_contains(ran.output, "conf:4: 'colour' is not a setting; 'accdctl config' lists them");
    expect_contains(ran.output,
                    "'ACCD_TIMELIMIT' is not a setting; did you mean 'ACCD_TIME_LIMIT'");
    expect_contains(ran.output, "'accd_log' is not a setting; did you mean 'ACCD_LOG'?");
    expect_contains(flat_json(1, "accdctl config --json"), "accd.conf:2: workers must be");

    const struct ran asked = run("accdctl config wrokers");
    cr_expect_eq(asked.status, 2);
    expect_contains(asked.output, "did you mean 'workers'?");
    cr_expect_eq(run("accdctl config workers=2").status, 2);
}

Test(config, a_misspelt_variable_breaks_nothing)
{
    setenv("ACCD_MAXSIZE", "1", 1);
    put_file("k.c", "int one(void) { return 1; }\n");
    cr_expect_str_eq(must_run("accdctl compile k.c --arch host -o out"), "");
    cr_expect_str_eq(origin_of("k.c --arch host -o out"), "hit");
    expect_contains(flat_json(0, "accdctl config --json"), ".warnings='ACCD_MAXSIZE' is not");
}

Test(config, the_projects_other_variables_are_no_misspellings)
{
    const char *variables =
        must_run("cd '" SOURCE_FOLDER "' && grep -rhE --include='*.[ch]' --exclude-dir='build*' "
                 "--exclude-dir=.toolchains --exclude-dir=install '(etenv\\(|_VARIABLE "
                 "|add_setting\\(.*)\"ACCD_' . | "
                 "grep -oE '\"ACCD_[A-Z_0-9]+' | sort -u | sed 's/\"\\(.*\\)/\\1=/' | xargs");
    expect_contains(variables, "ACCD_SUMMARY_FOLDER=");
    cr_expect_str_eq(
        must_run("env %.*s accdctl config >/dev/null", (int)strlen(variables) - 1, variables), "");
}

Test(config, no_password_is_shown)
{
    static const char *const files[] = {
        "remote = https://ann:s3cret@a.invalid/x, https://bob:s3cret@b.invalid/y\n",
        "remote = https://ann:s3cret/ s3cret,@s3cret@a.invalid/x\n",
        "remote = https://s3cret@a.invalid/x\n",
        "remote = ann:s3cret@a.invalid/x\n",
        "remote https://ann:s3cret@a.invalid/x\n",
        "remote =\n  https://ann:s3cret@a.invalid/x\n",
        "remot = https://ann:s3cret@a.invalid/x\n",
        "remote = https://ann:s3cret #s3cret@a.invalid/x\n",
        "remote_timeout = https://ann:s3cret@a.invalid/x\n",
        "remote_key_file = https://ann:s3cret@a.invalid/x\n",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        put_file(CONFIG, files[i]);
        const char *output =
            run("accdctl config; accdctl config --json; accdctl config remote").output;
        expect_contains(output, "max_size");
        expect_lacks(output, "s3cret");
    }
    put_file(CONFIG, files[0]);
    cr_expect_str_eq(must_run("accdctl config remote"),
                     "https://ann:***@a.invalid/x, https://bob:***@b.invalid/y\n");
}

Test(config, values_and_names_stay_text)
{
    setenv("ACCD_CC", "a\033[2Jb\n\xff", 1);
    const char *output = must_run("env 'ACCD_\033[2J=1' accdctl config");
    expect_lacks(output, "\033");
    expect_contains(output, "a?[2Jb?");
    expect_contains(output, "'ACCD_?[2J' is not a setting");
    expect_contains(flat_json(0, "accdctl config --json"), ".cc.value=a\033[2Jb\n");
}
