#include "backends/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <uthash.h>

#include "base/files.h"
#include "cache/manifest.h"
#include "protocol/stamps.h"

struct traced_path {
    const char *path;
    struct record record; /* the most telling one */
    UT_hash_handle hh;
};

struct absent_names {
    Wire__Input *input;
    string_list names;
    UT_hash_handle hh;
};

struct builder {
    struct trace *trace;
    VECTOR(Wire__Input *) inputs;
    struct absent_names *folders;
};

const char *trace_start(struct arena *arena, const struct scratch *scratch, const char *name)
{
    const char *log = scratch_path(arena, scratch, name);
    accd_recorder_log_to(NULL);
    file_write(log, "", 0);
    accd_recorder_log_to(log);
    return log;
}

static void give_up(struct trace *trace, Wire__Bypass reason, const char *what, const char *path)
{
    if (trace->bypass)
        return;
    trace->bypass = reason;
    trace->note = arena_printf(trace->arena, "%s %s", what, path);
}

static void give_up_as_changed(struct trace *trace, const char *path)
{
    give_up(trace, WIRE__BYPASS__UNSTABLE_INPUT, "the compile overlapped a change to", path);
}

/* Returns the record's path, or NULL at the end. */
static const char *next_record(const struct text *log, size_t *at, struct record *ret)
{
    if (log->length - *at < sizeof *ret)
        return NULL;
    memcpy(ret, log->data + *at, sizeof *ret);
    if (log->length - *at - sizeof *ret < ret->path_size)
        return NULL;
    *at += sizeof *ret + ret->path_size;
    return log->data + *at - ret->path_size;
}

bool trace_log_shows(struct arena *arena, const char *log, const char *path, bool with_error)
{
    struct text content = {.arena = arena};
    file_read(log, SIZE_MAX, &content);
    struct record record;
    size_t at = 0;
    for (const char *seen; (seen = next_record(&content, &at, &record));)
        if (equals(seen, path) && (with_error ? record.error != 0 : record.access == ACCESS_READ))
            return true;
    return false;
}

static bool is_at_or_above(const char *folder, const char *path)
{
    const size_t length = strlen(folder);
    return strncmp(folder, path, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

static bool climbs_out_of_scratch(const char *path)
{
    int climbs = 0;
    while ((path = strstr(path + 1, "/../")))
        climbs++;
    return climbs > SCRATCH_DEPTH;
}

/* Compilers only ask for the names of their own descriptors, or write to them. */
static bool goes_through_descriptor(const char *path, const struct record *record)
{
    const char *folder = strstr(path, "/fd/");
    return folder &&
           (record->error || record->access == ACCESS_READ || strchr(folder + strlen("/fd/"), '/'));
}

/* What cannot affect the result, or is covered by the key. */
static bool is_irrelevant(const struct trace *trace, const char *path, const struct record *record)
{
    static const char *const system_files[] = {"/proc/",       "/sys/",    "/dev/null",
                                               "/dev/urandom", "/dev/tty", NULL};
    if (starts_with_any(path, system_files))
        return !strstr(path, "/cwd/") && !strstr(path, "/root/") &&
               !goes_through_descriptor(path, record);
    if (is_at_or_above(trace->scratch->root, path) || (trace->has_own_folder && *path != '/'))
        return record->access != ACCESS_UNTRACEABLE &&
               (record->error || !climbs_out_of_scratch(path));
    if (trace->precompiled_in && is_at_or_above(trace->precompiled_in, path))
        return record->access == ACCESS_LOOK;
    /* Compilers look at these of their own accord, and they differ between equal requests. */
    return record->access == ACCESS_LOOK && !record->error && !strstr(trace->mentions, path) &&
           (is_at_or_above(path, trace->scratch->root) ||
            is_at_or_above(path, trace->working_folder));
}

static void add_record(struct trace *trace, const char *path, struct record record)
{
    const mode_t mode = record.status.st_mode;
    /* While the compiler is being found, nothing is preloaded into it. */
    if ((record.access == ACCESS_READ && !record.error && S_ISDIR(mode)) ||
        (record.access == ACCESS_START && trace->reuses_programs))
        record.access = ACCESS_LOOK;
    /* Not a folder, but something is there. */
    if (record.access == ACCESS_LIST && record.error == ENOTDIR && stat(path, &record.status) == 0)
        record = (struct record){.status = record.status, .access = ACCESS_LOOK};
    if (record.access == ACCESS_WRITE)
        give_up(trace, WIRE__BYPASS__SIDE_EFFECT, "the compile wrote", path);
    else if (record.access == ACCESS_UNTRACEABLE || starts_with(path, "/proc/") ||
             is_at_or_above(trace->scratch->root, path))
        give_up(trace, WIRE__BYPASS__UNRECORDED, "cannot follow the compiler to", path);
    else if (record.error ? record.error != ENOENT && record.error != ENOTDIR &&
                                !(record.error == EACCES && record.access != ACCESS_READ)
                          : record.access == ACCESS_READ && !S_ISREG(mode))
        give_up(trace, WIRE__BYPASS__UNSTABLE_INPUT,
                "the compile depends on an unreadable or special file:", path);

    struct traced_path *known;
    HASH_FIND_STR(trace->paths, path, known);
    if (!known) {
        known = ARENA_NEW(trace->arena, struct traced_path, 1);
        *known = (struct traced_path){.path = path, .record = record};
        HASH_ADD_KEYPTR(hh, trace->paths, path, strlen(path), known);
    }
    const Wire__Stamp before = stamp_of(&known->record.status);
    const Wire__Stamp now = stamp_of(&record.status);
    const bool has_changed = !known->record.error != !record.error ||
                             (S_ISREG(mode) && !stamp_equals(&before, &now)) ||
                             (known->record.has_checksum && record.has_checksum &&
                              known->record.checksum != record.checksum);
    if (has_changed)
        give_up_as_changed(trace, path);
    if (record.access > known->record.access)
        known->record = record;
}

/* Returns whether the record needs no more attention. A failed look-up is also kept as it is, since
 * the compiler may have come to that path in another way. */
static bool add_beside_program(struct trace *trace, const char *path, const struct record *record)
{
    if (!trace->program_folder || !is_at_or_above(trace->program_folder, path))
        return false;
    const char *rest = path + strlen(trace->program_folder);
    if (record->access == ACCESS_LOOK &&
        (!*rest || equals(rest, "/") || equals(rest, trace->program_name)))
        return true;
    if (!record->error || !*rest) {
        trace->program_folder = NULL;
        return false;
    }
    /* The first missing folder stands for all that would be in it. */
    struct stat status;
    const char *first = arena_copy(trace->arena, path, (size_t)(strchrnul(rest + 1, '/') - path));
    const char *name = lstat(first, &status) < 0 ? first + (rest + 1 - path) : rest + 1;
    FOR_EACH(known, trace->absent_beside_program)
        if (equals(*known, name))
            return false;
    PUSH(trace->arena, trace->absent_beside_program, name);
    return false;
}

void trace_add_log(struct trace *trace, const char *log, bool programs_only)
{
    struct text content = {.arena = trace->arena};
    const int r = file_read(log, SIZE_MAX, &content);
    struct record record;
    size_t at = 0;
    for (const char *path; (path = next_record(&content, &at, &record));)
        if (!is_irrelevant(trace, path, &record) &&
            (!programs_only || record.access == ACCESS_RUN) &&
            !add_beside_program(trace, path, &record))
            add_record(trace, path, record);
    if (r < 0 || at != content.length)
        give_up(trace, WIRE__BYPASS__UNRECORDED, "could not record the compile in",
                trace->scratch->root);
}

static void inherit_absence(struct trace *trace, const char *path)
{
    const struct record record = {.error = ENOENT};
    if (!add_beside_program(trace, path, &record))
        add_record(trace, path, record);
}

/* Whether the compile has seen as much of that same file by itself. */
static bool is_traced(const struct trace *trace, const Wire__Input *input)
{
    const struct traced_path *known;
    HASH_FIND_STR(trace->paths, input->path, known);
    if (!known || known->record.error || !input->stamp || input->kind == WIRE__INPUT__KIND__LISTING)
        return false;
    const Wire__Stamp stamp = stamp_of(&known->record.status);
    return stamp_equals(&stamp, input->stamp) &&
           (input->kind == WIRE__INPUT__KIND__PRESENT || known->record.access == ACCESS_READ);
}

void trace_inherit(struct trace *trace, const Wire__Manifest *manifest, const char *program_folder)
{
    struct arena *arena = trace->arena;
    if (*manifest->folder)
        trace->program_folder = NULL;
    for (size_t i = 0; i < manifest->n_absent_beside_program; i++)
        inherit_absence(trace, arena_printf(arena, "%s/%s", program_folder,
                                            manifest->absent_beside_program[i]));
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        Wire__Input *input = manifest->inputs[i];
        for (size_t j = 0; j < input->n_names; j++)
            inherit_absence(trace,
                            arena_printf(arena, "%s%s%s", input->path,
                                         ends_with(input->path, "/") ? "" : "/", input->names[j]));
        if (input->kind != WIRE__INPUT__KIND__ABSENT && !is_traced(trace, input))
            PUSH(arena, trace->inherited, input);
    }
}

static Wire__Input *add_input(struct builder *builder, Wire__Input__Kind kind, const char *path)
{
    Wire__Input *input = ARENA_NEW(builder->trace->arena, Wire__Input, 1);
    wire__input__init(input);
    input->kind = kind;
    input->path = (char *)path;
    PUSH(builder->trace->arena, builder->inputs, input);
    return input;
}

/* Failed look-ups are gathered under their nearest existing folder. While its stamp stands, one
 * `stat` confirms them all. */
static void add_absence(struct builder *builder, const char *path)
{
    struct arena *arena = builder->trace->arena;
    struct stat status;
    const char *missing = path;
    char *folder = path_folder(arena, missing);
    struct absent_names *known;
    for (;; folder = path_folder(arena, missing = folder)) {
        HASH_FIND_STR(builder->folders, folder, known);
        if (known || equals(folder, missing) || stat(folder, &status) == 0)
            break;
    }
    if ((!known && (stat(folder, &status) < 0 || !S_ISDIR(status.st_mode))) ||
        lstat(missing, &status) == 0 || errno != ENOENT || ends_with(missing, "/")) {
        add_input(builder, WIRE__INPUT__KIND__DANGLING, path);
        return;
    }
    if (!known) {
        known = ARENA_NEW(arena, struct absent_names, 1);
        known->input = add_input(builder, WIRE__INPUT__KIND__ABSENT, folder);
        manifest_observe(arena, AT_FDCWD, known->input);
        HASH_ADD_KEYPTR(hh, builder->folders, folder, strlen(folder), known);
    }
    /* The stamp vouches for the name only if it is still absent once that is taken. */
    if (lstat(missing, &status) == 0)
        give_up_as_changed(builder->trace, path);
    FOR_EACH(name, known->names)
        if (equals(*name, basename(missing)))
            return;
    PUSH(arena, known->names, basename(missing));
    known->input->names = (char **)known->names.items;
    known->input->n_names = known->names.count;
}

static const Wire__Input *find_program(const struct trace *trace, const char *path)
{
    for (size_t i = 0; trace->programs && i < trace->programs->n_inputs; i++) {
        const Wire__Input *input = trace->programs->inputs[i];
        if (input->kind == WIRE__INPUT__KIND__CONTENT && equals(input->path, path))
            return input;
    }
    return NULL;
}

static bool is_as_recorded(const struct trace *trace, const Wire__Input *input,
                           const struct record *record)
{
    const Wire__Stamp then = stamp_of(&record->status);
    if (input->kind == WIRE__INPUT__KIND__PRESENT)
        return input->mode == stamp_mode(record->status.st_mode) &&
               input->stamp->inode == then.inode;
    if (!stamp_equals(input->stamp, &then))
        return false;
    /* A change in the future is a file server's clock, not an edit. */
    if (record->access == ACCESS_RUN)
        return then.ctime_ns < trace->started_ns || then.ctime_ns > clock_ns(CLOCK_REALTIME);
    AUTO_CLOSE const int fd = record->has_checksum ? open(input->path, O_RDONLY | O_CLOEXEC) : -1;
    return !record->has_checksum || accd_recorder_checksum(fd) == record->checksum;
}

static void add_presence(struct builder *builder, const char *path, const struct record *record)
{
    struct trace *trace = builder->trace;
    const bool is_program = record->access == ACCESS_RUN;
    const Wire__Input *known = is_program ? find_program(trace, path) : NULL;
    if (known && !trace->reuses_programs)
        return;
    const bool needs_content =
        record->access >= ACCESS_READ || (trace->mtimes_matter && S_ISREG(record->status.st_mode));
    Wire__Input *input = add_input(builder,
                                   needs_content                   ? WIRE__INPUT__KIND__CONTENT
                                   : record->access == ACCESS_LIST ? WIRE__INPUT__KIND__LISTING
                                                                   : WIRE__INPUT__KIND__PRESENT,
                                   path);
    const bool is_reusable = known && known->settled && stamps_match_input(AT_FDCWD, known);
    if (is_reusable)
        *input = *known;
    if ((!is_reusable && manifest_observe(trace->arena, AT_FDCWD, input) < 0) ||
        !is_as_recorded(trace, input, record))
        give_up_as_changed(trace, path);
    if (is_program)
        PUSH(trace->arena, trace->program_digests, input->digest);
}

Wire__Manifest *trace_finish(struct trace *trace)
{
    struct builder builder = {.trace = trace};
    FOR_EACH(input, trace->inherited)
        PUSH(trace->arena, builder.inputs, *input);

    for (const struct traced_path *each = trace->paths; each && !trace->bypass;
         each = each->hh.next) {
        if (each->record.error)
            add_absence(&builder, each->path);
        else if (each->record.access == ACCESS_START)
            give_up(trace, WIRE__BYPASS__UNRECORDED, "accd cannot see which files are read by",
                    each->path);
        else
            add_presence(&builder, each->path, &each->record);
    }
    HASH_CLEAR(hh, builder.folders);
    HASH_CLEAR(hh, trace->paths);
    FOR_EACH(input, builder.inputs)
        if ((*input)->kind == WIRE__INPUT__KIND__DANGLING && !stamps_match_input(AT_FDCWD, *input))
            give_up_as_changed(trace, (*input)->path);
    if (trace->bypass)
        return NULL;

    Wire__Manifest *manifest = ARENA_NEW(trace->arena, Wire__Manifest, 1);
    wire__manifest__init(manifest);
    manifest->inputs = builder.inputs.items;
    manifest->n_inputs = builder.inputs.count;
    manifest->absent_beside_program = (char **)trace->absent_beside_program.items;
    manifest->n_absent_beside_program = trace->absent_beside_program.count;
    manifest->mtimes_matter = trace->mtimes_matter;
    manifest_link_same_files(trace->arena, manifest);
    return manifest;
}
