/* accdctl stats */
#include <argp.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "client/ask.h"

enum { OPTION_JSON = 0x100 };

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    (void)value;
    if (key != OPTION_JSON)
        return ARGP_ERR_UNKNOWN;
    *(bool *)state->input = true;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"json", OPTION_JSON, NULL, 0, "Print every counter as one JSON object", 0}, {0}},
    .parser = parse_option,
    .doc = "Shows what the cache holds and has saved.\vExample:\n  accdctl stats --json",
};

static void print_json(const Wire__Reply *reply)
{
    json_t *object = json_object();
    for (size_t i = 0; i < reply->n_counters; i++)
        json_object_set_new(object, reply->counters[i]->name,
                            json_integer((json_int_t)reply->counters[i]->value));
    json_object_set_new(object, "cache_dir", json_string(reply->cache_folder));
    json_dumpf(object, stdout, JSON_INDENT(2));
    json_decref(object);
    putchar('\n');
}

static uint64_t value_of(const Wire__Reply *reply, const char *name)
{
    for (size_t i = 0; i < reply->n_counters; i++)
        if (equals(reply->counters[i]->name, name))
            return reply->counters[i]->value;
    return 0;
}

static const char *size_text(struct arena *arena, uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes / 1024;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return arena_printf(arena, "%.1f %s", amount, units[unit]);
}

static void print_count(const Wire__Reply *reply, const char *label, const char *name)
{
    printf("%-20s%" PRIu64 "\n", label, value_of(reply, name));
}

static void print_table(struct arena *arena, const Wire__Reply *reply)
{
    const uint64_t requests = value_of(reply, "requests");
    const uint64_t hits = value_of(reply, "hits");
    printf("%-20s%s\n", "Cache", string_inert(arena, reply->cache_folder, ""));
    printf("%-20s%s\n", "Served by",
           reply->is_system_service ? "the system service" : "your own daemon");
    print_count(reply, "Entries", "entries");
    printf("%-20s%s of %s\n", "Size", size_text(arena, value_of(reply, "bytes")),
           value_of(reply, "max_bytes") ? size_text(arena, value_of(reply, "max_bytes"))
                                        : "any size");
    print_count(reply, "Requests", "requests");
    printf("%-20s%" PRIu64 " (%.1f%%)\n", "  hits", hits,
           requests ? 100.0 * (double)hits / (double)requests : 0.0);
    print_count(reply, "  misses", "misses");
    print_count(reply, "  bypasses", "bypasses");
    for (size_t i = 0; i < reply->n_counters; i++) {
        const char *name = reply->counters[i]->name;
        if (starts_with(name, "bypass_") && reply->counters[i]->value > 0)
            print_count(reply, arena_printf(arena, "    %s", name + strlen("bypass_")), name);
    }
    print_count(reply, "Compiles", "compiles");
    print_count(reply, "Worker failures", "worker_failures");
    print_count(reply, "Evictions", "evictions");
    printf("%-20s%.1f s\n", "Time compiling", (double)value_of(reply, "compile_us") / 1e6);
    printf("%-20s%.1f s\n", "Time saved", (double)value_of(reply, "saved_us") / 1e6);
}

int verb_stats(int argc, char **argv)
{
    bool as_json = false;
    argp_parse(&parser, argc, argv, 0, NULL, &as_json);

    AUTO_ARENA struct arena arena = {0};
    struct call call;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__REQUEST__KIND__STATS;
    Wire__Reply *reply = NULL;
    const char *problem = call_begin(&call, &arena);
    if (problem || (problem = ask_daemon(&call, &request, &reply))) {
        output_message(arena_printf(&arena, "accd: error: %s\n", problem));
        return EXIT_FAILURE;
    }
    if (*reply->note)
        output_message(arena_printf(&arena, "accd: warning: %s\n", reply->note));
    if (as_json)
        print_json(reply);
    else
        print_table(&arena, reply);
    return EXIT_SUCCESS;
}
