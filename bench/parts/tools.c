/* The commands that look into a large cache. Its entries are real ones under other keys and names,
 * since 100,000 compiles would take hours. */
#include <err.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/files.h"
#include "bench/daemon.h"
#include "bench/parts/parts.h"
#include "bench/report.h"
#include "bench/shell.h"
#include "bench/timing.h"
#include "cache/bundle.h"
#include "cache/store.h"

enum {
    ENTRIES = 100000,
    MODELS = 10,
    EVENTS = 1000,
    RUNS = 11,
    PATIENCE_MS = 10000,
    ANSWER_GOAL_US = 100000,
    MEGABYTES_PER_SECOND_GOAL = 100,
    MEMORY_GOAL = 100000000,
};

typedef VECTOR(Stored__Entry *) model_list;

/* The command's output must have `proof`. Returns the nanoseconds that it took. */
static int64_t run_under(const char *wrapper, const char *arguments, const char *proof)
{
    AUTO_ARENA struct arena arena = {0};
    const char *command =
        arena_printf(&arena, "exec %s " ACCDCTL " %s >output", wrapper, arguments);
    const int64_t start = clock_ns(CLOCK_MONOTONIC);
    program_run(STRINGS("sh", "-c", command));
    const int64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - start;
    struct text output = {.arena = &arena};
    if (file_read("output", SIZE_MAX, &output) < 0 || !strstr(text_string(&output), proof))
        errx(EXIT_FAILURE, "accdctl %s did not print '%s'", arguments, proof);
    unlink("output");
    return elapsed_ns;
}

static int64_t run_command(const char *arguments, const char *proof)
{
    return run_under("", arguments, proof);
}

static model_list compile_models(struct arena *arena, enum input_id input)
{
    struct client *client = client_start(WAY_PRELOAD, input);
    client_run(client, (struct order){.first_edition = new_editions(MODELS), .least_runs = MODELS});
    client_stop(client);
    run_command("export models", "Exported");
    struct bundle bundle = {fopen("models", "re")};
    model_list models = {0};
    enum record_type type = RECORD_ENTRY;
    blob content;
    const char *problem = bundle_start_reading(&bundle);
    while (!problem && !(problem = bundle_read(&bundle, arena, &type, &content)) &&
           type == RECORD_ENTRY)
        PUSH(arena, models, message_unpack(arena, &stored__entry__descriptor, content));
    if (problem || models.count != MODELS)
        errx(EXIT_FAILURE, "the bundle does not hold %d kernels", MODELS);
    fclose(bundle.file);
    return models;
}

static void write_copies(model_list models, const char *path)
{
    struct bundle bundle = {fopen(path, "we")};
    int r = bundle.file ? bundle_start_writing(&bundle) : -1;
    for (size_t i = 0; i < ENTRIES - MODELS && r == 0; i++) {
        AUTO_ARENA struct arena arena = {0};
        int64_t numbers[DIGEST_SIZE / sizeof(int64_t)];
        if (getrandom(numbers, sizeof numbers, 0) < 0)
            err(EXIT_FAILURE, "getrandom");
        Stored__Entry entry = *models.items[i % MODELS];
        entry.key = blob_of(numbers, sizeof numbers);
        entry.name = arena_printf(&arena, "kernel_%x.cu", (unsigned)numbers[0]);
        entry.source_hash = numbers[1];
        entry.job_hash = numbers[2];
        entry.compile_us += (uint16_t)numbers[3];
        r = bundle_write(&bundle, RECORD_ENTRY, message_pack(&arena, &entry.base));
    }
    if (r < 0 || bundle_write(&bundle, RECORD_END, blob_of(NULL, 0)) < 0 ||
        fclose(bundle.file) != 0)
        err(EXIT_FAILURE, "cannot write %s", path);
}

static void fill_history(void)
{
    struct store *store;
    int r = store_open(daemon_cache_folder(), PATIENCE_MS, &store);
    if (r < 0 || sql_run(store,
                         "INSERT INTO events SELECT NULL, at_ns, count, record"
                         " FROM events, entries LIMIT ?1",
                         VALUES(NUMBER(EVENTS - MODELS))) < 0)
        errx(EXIT_FAILURE, "cannot fill the history");
    store_close(store);
}

static void report_answers(struct arena *arena)
{
    static const struct {
        const char *arguments, *proof;
    } commands[] = {{"stats", "100000"},
                    {"why", "miss"},
                    {"list", "kernel_"},
                    {"list --sort cost", "kernel_"},
                    {"list --sort size", "sm_"},
                    {"list --sort use", "sm_"},
                    {"list --name 'kernel_abc*'", "kernel_abc"}};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        int64_t times[RUNS];
        for (int run = 0; run < RUNS; run++)
            times[run] = run_command(commands[i].arguments, commands[i].proof);
        report_row((struct row){arena_printf(arena, "`accdctl %s`", commands[i].arguments),
                                median_us(times, RUNS), .goal = {AT_MOST, ANSWER_GOAL_US}});
    }
}

static void report_transfer(struct arena *arena, const char *verb, int entries)
{
    program_run(STRINGS("sync", "--file-system", "."));
    /* A child of this process would count this one's memory as its own. */
    const int64_t elapsed_ns =
        run_under("time -f %M -o peak", arena_printf(arena, "%s bundle", verb),
                  arena_printf(arena, " %d entries", entries));
    struct stat bundle;
    if (stat("bundle", &bundle) < 0)
        err(EXIT_FAILURE, "bundle");
    report_row((struct row){arena_printf(arena, "`accdctl %s`, %.1f kB an entry: MB/s", verb,
                                         (double)bundle.st_size / entries / 1e3),
                            (double)bundle.st_size * 1e3 / (double)elapsed_ns,
                            .goal = {AT_LEAST, MEGABYTES_PER_SECOND_GOAL}, COUNT});
    report_row((struct row){"its peak memory",
                            strtod(command_output(arena, "cat peak"), NULL) * 1024,
                            .goal = {AT_MOST, MEMORY_GOAL}, BYTES});
}

static void measure_with(struct arena *arena, enum input_id input, bool times_answers)
{
    if (!can_time(input))
        return;
    daemon_choose(arena_printf(arena, "tools-%d", input));
    write_copies(compile_models(arena, input), "bundle");
    report_transfer(arena, "import", ENTRIES - MODELS);
    unlink("bundle");
    report_transfer(arena, "export", ENTRIES);
    unlink("bundle");
    fill_history();
    if (times_answers)
        report_answers(arena);
    daemons_stop();
    folder_remove(daemon_cache_folder());
}

void measure_tools(struct arena *arena)
{
    measure_with(arena, INPUT_ELEMENTWISE, true);
    measure_with(arena, INPUT_BARE, false);
}
