/* The manual pages and the shells' completion, which come from the commands' help. */
#include "base/install.h"
#include "base/settings.h"
#include "tests/support/sandbox.h"

SANDBOX_SUITE(manual);

#define PACKAGING SOURCE_FOLDER "/packaging"

static const char *page_of(const char *program)
{
    need(run("command -v groff").status == 0, "groff");
    must_run("sh '" PACKAGING "/man/write' %s/%s 1.0 summary page",
             install_path(&test_arena, "bin"), program);
    cr_expect_str_eq(must_run("groff -man -ww -z page"), "");
    return must_run("groff -man -Tascii -P-cbou -rLL=5000n page | tr -s ' \\n' ' '");
}

static void expect_help_in(const char *page, const char *command)
{
    string_list words = {0};
    string_split(
        &test_arena,
        must_run("ARGP_HELP_FMT=no-dup-args-note %s --help | grep -vE '^ *[A-Z][a-z ]*:$' | "
                 "sed -E 's/^(Usage|  or|Exit status)://'",
                 command),
        " \n", &words);
    cr_expect_gt(words.count, 20);
    FOR_EACH(word, words)
        cr_expect(strstr(page, *word), "the page lacks '%s' of %s", *word, command);
}

Test(manual, the_pages_hold_all_of_the_help_and_every_setting)
{
    expect_help_in(page_of("accd"), "accd");
    expect_help_in(page_of("accd-cc"), "accd-cc");
    const char *page = page_of("accdctl");
    string_list commands = {0};
    string_split(&test_arena, must_run("accdctl --help | sed -nE 's/^  ([a-z]+)  .*/\\1/p'"), "\n",
                 &commands);
    cr_expect_geq(commands.count, 5);
    FOR_EACH(command, commands)
        expect_help_in(page, format("accdctl %s", *command));
    expect_help_in(page, "accdctl remote prune");
#define EXPECT_SETTING(key, kind, whose, preset, meaning) \
    expect_contains(page, "or " #key " in accd.conf " meaning);
    SETTINGS(EXPECT_SETTING)
}

/* Each line has one completion. */
static void expect_completions(const char *(*complete)(const char *line))
{
    static const char *const cases[][2] = {
        {"accdctl doc", "doctor"},
        {"accdctl doctor --str", "--strict"},
        {"accdctl compile k.c -v --ar", "--arch="},
        {"accdctl compile --outp", "--output="},
        {"accdctl remote ch", "check"},
        {"accdctl remote prune --dry", "--dry-run"},
        {"accdctl run --summ", "--summary"},
        {"accdctl run --summary -- accd-c", "accd-cc"},
        {"accd --sock", "--socket="},
        {"accd-cc --dev", "--device-option="},
        {"accd-cc --device-option=-G accdct", "accdctl"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(complete(cases[i][0]), format("%s\n", cases[i][1]), "%s gave %s",
                         cases[i][0], complete(cases[i][0]));
}

static const char *complete_in_bash(const char *line)
{
    return must_run(
        "bash -c 'source \"$0\"; COMP_WORDS=(%s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
        "_accd $COMP_WORDS ${COMP_WORDS[-1]}; printf \"%%s\\n\" ${COMPREPLY[@]} | sort -u' "
        "'" PACKAGING "/completion/accdctl.bash'",
        string_replace(&test_arena, line, "=", " = "));
}

static const char *complete_in_zsh(const char *line)
{
    return must_run("zsh '" SOURCE_FOLDER "/tests/install/complete.zsh' '" PACKAGING
                    "/completion' '%s\t' | awk '{ print $NF }'",
                    line);
}

static const char *complete_in_fish(const char *line)
{
    return must_run(
        "HOME=$PWD fish --no-config -c 'source $argv[1]; complete -C $argv[2]' '" PACKAGING
        "/completion/accdctl.fish' '%s' | cut -f1",
        line);
}

Test(manual, bash_completes)
{
    expect_completions(complete_in_bash);
}

Test(manual, zsh_completes)
{
    need(run("command -v zsh").status == 0, "zsh");
    expect_completions(complete_in_zsh);
}

Test(manual, fish_completes)
{
    need(run("command -v fish").status == 0, "fish");
    expect_completions(complete_in_fish);
}
