/* accdctl export and accdctl import */
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/files.h"
#include "cache/counters.h"
#include "cache/export.h"
#include "cache/import.h"
#include "cache/schema.h"
#include "cli/output.h"
#include "inspect/commands.h"
#include "inspect/options.h"

enum { OPTION_NO_SOURCES = FIRST_OWN_OPTION, OPTION_DRY_RUN };

static const char *path;
static bool omits_sources;
static bool is_dry_run;
static char file_buffer[1 << 18];
static const char *draft;

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key == OPTION_NO_SOURCES)
        omits_sources = true;
    else if (key == OPTION_DRY_RUN)
        is_dry_run = true;
    else if (key == ARGP_KEY_ARG && !path)
        path = value;
    else if (key == ARGP_KEY_END && !path)
        argp_error(state, "no file given");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp export_parser = {
    .options =
        (const struct argp_option[]){
            {"no-sources", OPTION_NO_SOURCES, NULL, 0,
             "Leave out the recorded requests, with their sources and options", 0},
            {0}},
    .parser = parse_option,
    .args_doc = "FILE [ENTRY...]",
    .doc = "Writes the cache's entries, or the chosen ones, to a bundle for 'accdctl import'. "
           "FILE may be - for standard output.\v"
           "Example:\n  accdctl export kernels.accd --arch sm_90 --used-within 7d\n\n"
           "Exit status: 0 on success, 1 on an error, 2 on wrong usage.",
    .children = choice_options,
};

static const struct argp import_parser = {
    .options =
        (const struct argp_option[]){
            {"dry-run", OPTION_DRY_RUN, NULL, 0, "Only check the bundle", 0}, {0}},
    .parser = parse_option,
    .args_doc = "FILE",
    .doc = "Adds the entries of a bundle from 'accdctl export' to the cache. A damaged bundle "
           "imports nothing. Your programs will run its code, so import only what you trust. "
           "FILE may be - for standard input.\vExample:\n  accdctl import kernels.accd\n\n"
           "Exit status: 0 on success, 1 on an error or a damaged bundle, 2 on wrong usage.",
    .children = json_option,
};

static void remove_draft(void)
{
    if (draft)
        unlink(draft);
}

static void die_without_draft(int number)
{
    remove_draft();
    signal(number, SIG_DFL);
    raise(number);
}

static _Noreturn void fail_to_write(int error)
{
    fail("cannot write %s: %s", path, strerror(error));
}

/* A regular file is written under another name, so that a failure leaves the old bundle whole. */
static FILE *open_output(const char **ret_target)
{
    if (equals(path, "-") && isatty(STDOUT_FILENO))
        fail("a bundle is not text; name a file, or redirect the output");
    if (equals(path, "-"))
        return fdopen(dup(STDOUT_FILENO), "w");
    if (output_would_replace(path, formatted("%s/" SCHEMA_FILE_NAME, session_open()->folder)))
        fail("%s is the cache itself; name another file", path);
    if ((*ret_target = output_replaceable(&lasting, path)) == NULL)
        return fopen(path, "we");
    draft = output_draft(&lasting, *ret_target);
    atexit(remove_draft);
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (signal(endings[i], die_without_draft) == SIG_IGN)
            signal(endings[i], SIG_IGN);
    FILE *file = fopen(draft, "wxe");
    struct stat old;
    if (file && stat(*ret_target, &old) == 0)
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    return file;
}

int command_export(int argc, char **argv)
{
    argp_parse(&export_parser, argc, argv, 0, NULL, NULL);
    struct store *store = session_need_store();
    /* One snapshot, since an entry that is restamped meanwhile gets another id. */
    must(sql_run(store, "BEGIN", NULL));
    /* Those used most recently come last, and so survive an import into a smaller cache. */
    const id_list ids = options_chosen_entries(BY_RECENCY, 0);
    for (size_t i = 0; i < ids.count / 2; i++) {
        const int64_t id = ids.items[i];
        ids.items[i] = ids.items[ids.count - 1 - i];
        ids.items[ids.count - 1 - i] = id;
    }
    const char *target = NULL;
    FILE *file = open_output(&target);
    if (!file)
        fail_to_write(errno);
    setvbuf(file, file_buffer, _IOFBF, sizeof file_buffer);
    struct export export = {{file}, omits_sources, progress_show};
    const int r = export_entries(store, ids, &export);
    if (r < 0 && ferror(file))
        fail_to_write(-r);
    must(r);
    if (fclose(file) != 0 || (target && rename(draft, target) < 0))
        fail_to_write(errno);
    draft = NULL;
    if (export.damaged > 0)
        warn_user("left out %s; run 'accdctl verify --repair'",
                  count_text(export.damaged, "damaged entry", "damaged entries"));
    /* The report must not end up in the bundle. */
    if (equals(path, "-"))
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (common_options.as_json)
        json_print(json_pack("{so so so}", "exported", json_count(export.exported), "damaged",
                             json_count(export.damaged), "bytes",
                             json_count(export.bundle.position)));
    else
        printf("Exported %s in %s.\n", count_text(export.exported, "entry", "entries"),
               bytes_text(export.bundle.position));
    return EXIT_SUCCESS;
}

/* A bundle is read twice, so one from a pipe is first copied to a nameless file in the cache. */
static int spool(int input)
{
    char *name = formatted("%s/import-XXXXXX", session_open()->folder);
    const int copy = mkostemp(name, O_CLOEXEC);
    int r = copy < 0 || unlink(name) < 0 ? -errno : 0;
    for (ssize_t got; r == 0 && (got = read(input, file_buffer, sizeof file_buffer)) != 0;)
        r = got < 0 ? -errno : fd_write_all(copy, file_buffer, (size_t)got);
    if (r < 0)
        fail("cannot copy %s to %s: %s", path, session_open()->folder, strerror(-r));
    return copy;
}

static FILE *open_input(void)
{
    const int fd = equals(path, "-") ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        fail("cannot read %s: %s", path, strerror(errno));
    const bool is_pipe = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    if (!is_pipe && !S_ISREG(status.st_mode))
        fail("cannot read %s: it is neither a file nor a pipe", path);
    FILE *file = fdopen(is_pipe ? spool(fd) : fd, "r");
    if (!file)
        fail("cannot read %s: %s", path, strerror(errno));
    setvbuf(file, file_buffer, _IOFBF, sizeof file_buffer);
    return file;
}

static void report_import(const struct import *import)
{
    if (import->evicted > 0 || import->too_large > 0)
        warn_user("%s did not fit under the cache's cap of %s; raise ACCD_MAX_SIZE to keep all",
                  count_text(import->evicted + import->too_large, "entry", "entries"),
                  bytes_text(import->max_size));
    if (common_options.as_json)
        json_print(json_pack("{so so so so so}", "entries", json_count(import->entries), "imported",
                             json_count(import->imported), "present", json_count(import->present),
                             "too_large", json_count(import->too_large), "evicted",
                             json_count(import->evicted)));
    else if (is_dry_run)
        printf("The bundle is sound, and has %s.\n",
               count_text(import->entries, "entry", "entries"));
    else
        printf("Imported %s%s.\n", count_text(import->imported, "entry", "entries"),
               import->present > 0
                   ? formatted("; %s there already", count_text(import->present, "was", "were"))
                   : "");
}

int command_import(int argc, char **argv)
{
    argp_parse(&import_parser, argc, argv, 0, NULL, NULL);
    struct store *store = session_need_store();
    const struct session *session = session_open();
    /* Each batch would give its memory back, and the next fault it in again. */
    mallopt(M_TRIM_THRESHOLD, INT32_MAX);
    struct import import = {{open_input()}, session->max_size, is_dry_run, progress_show};
    const int r = import_bundle(store, &import);
    fclose(import.bundle.file);
    struct counters *counters = counters_open(session->folder);
    counters_add(counters, COUNTER_evictions, (int64_t)import.evicted);
    counters_close(counters);
    if (r < 0 && import.imported > 0)
        warn_user("%s came in before the failure; importing again adds the rest",
                  count_text(import.imported, "sound entry", "sound entries"));
    if (import.problem)
        fail("cannot import %s: %s. %sGet another copy, or export it again with accd " ACCD_VERSION,
             path, import.problem, import.imported == 0 ? "Nothing was imported. " : "");
    must(r);
    report_import(&import);
    return EXIT_SUCCESS;
}
