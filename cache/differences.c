#include "cache/differences.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/text.h"
#include "cache/manifest.h"
#include "protocol/stamps.h"

enum { QUOTE_LIMIT = 70, QUOTE_LEAD = 30 };

void findings_add(struct findings *findings, cause reason, const char *subject, const char *format,
                  ...)
{
    if (findings->count++ >= FINDINGS_KEPT)
        return;
    struct text text = {.arena = findings->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    findings->kept[findings->count - 1] =
        history_finding(findings->arena, reason, subject, text_string(&text));
}

/* Two items of one name and different values are a change, and not two differences. */
struct item {
    const char *name;
    blob value;
    const char *shown; /* NULL if the value is not for reading */
    bool is_paired;
};

typedef VECTOR(struct item) item_list;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->name, ((const struct item *)b)->name);
}

static int compare_items(const void *a, const void *b)
{
    const blob first = ((const struct item *)a)->value;
    const blob second = ((const struct item *)b)->value;
    const int order = compare_names(a, b);
    if (order != 0 || first.len != second.len)
        return order != 0 ? order : first.len < second.len ? -1 : 1;
    return first.len > 0 ? memcmp(first.data, second.data, first.len) : 0;
}

struct comparison {
    struct findings *findings;
    cause reason;
    const char *noun;
    item_list before, now;
};

/* The line at a place in the text, or the part of a long one that is around it. */
static const char *quote(struct arena *arena, blob text, size_t place)
{
    const char *data = blob_string(text);
    size_t start = place;
    while (start > 0 && place - start < QUOTE_LEAD && data[start - 1] != '\n')
        start--;
    size_t end = place;
    while (end < text.len && end - start < QUOTE_LIMIT && data[end] != '\n')
        end++;
    return arena_copy(arena, data + start, end - start);
}

static void report_change(const struct comparison *comparison, const struct item *before,
                          const struct item *now)
{
    size_t same = 0;
    while (now->shown && now->shown[same] && now->shown[same] == before->shown[same])
        same++;
    struct arena *arena = comparison->findings->arena;
    if (now->shown && now->value.len + before->value.len > 3 * (size_t)QUOTE_LIMIT)
        findings_add(comparison->findings, comparison->reason, now->name,
                     "the %s %s changed: `%s` was `%s`", comparison->noun, now->name,
                     quote(arena, now->value, same), quote(arena, before->value, same));
    else if (now->shown)
        findings_add(comparison->findings, comparison->reason, now->name, "the %s %s was %s",
                     comparison->noun, now->shown, before->shown);
    else
        findings_add(comparison->findings, comparison->reason, now->name, "the %s %s changed",
                     comparison->noun, now->name);
}

/* Both lists are sorted. */
static void pair_up(const struct comparison *comparison, int (*compare)(const void *, const void *))
{
    for (size_t i = 0, j = 0; i < comparison->before.count && j < comparison->now.count;) {
        struct item *before = &comparison->before.items[i];
        struct item *now = &comparison->now.items[j];
        const int order = before->is_paired ? -1 : now->is_paired ? 1 : compare(before, now);
        if (order == 0 && !blob_equals(before->value, now->value))
            report_change(comparison, before, now);
        before->is_paired |= order == 0;
        now->is_paired |= order == 0;
        i += order <= 0;
        j += order >= 0;
    }
}

static void report_unpaired(const struct comparison *comparison, item_list items, const char *fate)
{
    FOR_EACH(item, items)
        if (!item->is_paired)
            findings_add(comparison->findings, comparison->reason, item->name, "the %s %s is %s",
                         comparison->noun, item->shown ? item->shown : item->name, fate);
}

static void compare_lists(struct comparison comparison)
{
    const item_list before = comparison.before;
    const item_list now = comparison.now;
    size_t same = 0;
    while (same < before.count && same < now.count &&
           compare_items(&before.items[same], &now.items[same]) == 0)
        same++;
    if (same == before.count && same == now.count)
        return;
    if (before.count > 0)
        qsort(before.items, before.count, sizeof(struct item), compare_items);
    if (now.count > 0)
        qsort(now.items, now.count, sizeof(struct item), compare_items);
    const size_t earlier = comparison.findings->count;
    pair_up(&comparison, compare_items);
    pair_up(&comparison, compare_names);
    report_unpaired(&comparison, now, "new");
    report_unpaired(&comparison, before, "gone");
    if (comparison.findings->count == earlier)
        findings_add(comparison.findings, comparison.reason, "", "the %ss are in another order",
                     comparison.noun);
}

static struct item assignment(struct arena *arena, const char *text)
{
    return (struct item){arena_copy(arena, text, strcspn(text, "=")), blob_of(text, strlen(text)),
                         text};
}

static item_list assignments(struct arena *arena, char *const *texts, size_t count)
{
    item_list items = {0};
    for (size_t i = 0; i < count; i++)
        PUSH(arena, items, assignment(arena, texts[i]));
    return items;
}

static item_list options_of(struct arena *arena, const Wire__Job *job)
{
    return assignments(arena, job->options, job->n_options);
}

static item_list bindings_of(struct arena *arena, const Wire__Job *job)
{
    item_list items = {0};
    for (size_t i = 0; i < job->n_bindings; i++)
        PUSH(arena, items, assignment(arena, recipe_describe_binding(arena, job->bindings[i])));
    return items;
}

static item_list expressions_of(struct arena *arena, const Wire__Job *job)
{
    return job->replay
               ? assignments(arena, job->replay->name_expressions, job->replay->n_name_expressions)
               : (item_list){0};
}

static item_list headers_of(struct arena *arena, const Stored__HeaderSet *set)
{
    item_list items = {0};
    for (size_t i = 0; i < set->n_headers; i++)
        PUSH(arena, items, (struct item){set->headers[i]->name, set->headers[i]->digest});
    return items;
}

static item_list variables_of(struct arena *arena, const struct recipe *recipe)
{
    const Wire__Toolchain *toolchain =
        message_unpack(arena, &wire__toolchain__descriptor, recipe->toolchain);
    return toolchain ? assignments(arena, toolchain->environment, toolchain->n_environment)
                     : (item_list){0};
}

void differences_in_environment(struct findings *findings, const struct recipe *before,
                                const struct recipe *now)
{
    struct arena *arena = findings->arena;
    if (!blob_equals(before->toolchain, now->toolchain))
        compare_lists((struct comparison){findings, CAUSE(VARIABLE), "variable",
                                          variables_of(arena, before), variables_of(arena, now)});
}

static const char *line_change(struct arena *arena, blob before, blob now, size_t place)
{
    const char *old = quote(arena, before, place);
    const char *new = quote(arena, now, place);
    const size_t length = strcspn(old, "\r");
    if (length == strcspn(new, "\r") && strncmp(old, new, length) == 0)
        return "the line ends differently";
    return *old && *new ? arena_printf(arena, "`%s` was `%s`", new, old)
                        : arena_printf(arena, "`%s%s` is %s", new, old, *new ? "new" : "gone");
}

/* Returns how many bytes they share, at the start and the end. */
static size_t compare_texts(struct findings *findings, const char *name, blob before, blob now)
{
    if (blob_equals(before, now))
        return now.len;
    const size_t shorter = before.len < now.len ? before.len : now.len;
    size_t head = 0;
    size_t tail = 0;
    size_t line = 1;
    for (; head < shorter && before.data[head] == now.data[head]; head++)
        line += now.data[head] == '\n';
    while (head + tail < shorter &&
           before.data[before.len - 1 - tail] == now.data[now.len - 1 - tail])
        tail++;
    if (memchr(blob_string(now), '\0', head))
        findings_add(findings, CAUSE(SOURCE), name, "the input %s changed", name);
    else
        findings_add(findings, CAUSE(SOURCE), name, "the source%s%s changed at line %zu: %s",
                     *name ? " " : "", name, line, line_change(findings->arena, before, now, head));
    return head + tail;
}

/* A file that was edited throughout is still that file. A program's name says less, since one
 * often serves for all of a library's kernels. */
static void compare_sources(struct findings *findings, const Wire__Job *before,
                            const Wire__Job *now)
{
    size_t shared = 0;
    size_t total = 0;
    for (size_t i = 0; i < before->n_sources || i < now->n_sources; i++) {
        const Wire__Source *old = i < before->n_sources ? before->sources[i] : NULL;
        const Wire__Source *new = i < now->n_sources ? now->sources[i] : NULL;
        total += new ? new->text.len : 0;
        if (old && new) {
            shared += compare_texts(findings, new->name, old->text, new->text);
            if (!equals(old->name, new->name))
                findings_add(findings, CAUSE(NAME), new->name, "the name %s was %s",
                             *new->name ? new->name : "(none)", *old->name ? old->name : "(none)");
        } else if (old || new) {
            const char *name = new ? new->name : old->name;
            findings_add(findings, CAUSE(SOURCE), name, "the source %s is %s", name,
                         new ? "new" : "gone");
        }
    }
    findings->is_unrelated = (now->replay || now->device_link) && shared < total / 2;
}

void differences_in_job(struct findings *findings, const struct recipe *before,
                        const struct recipe *now)
{
    static const struct {
        cause reason;
        const char *noun;
        item_list (*items_of)(struct arena *, const Wire__Job *);
    } lists[] = {{CAUSE(OPTION), "option", options_of},
                 {CAUSE(BINDING), "binding", bindings_of},
                 {CAUSE(NAME_EXPRESSION), "name expression", expressions_of}};
    struct arena *arena = findings->arena;
    const char *old_call = recipe_describe_call(before->job);
    const char *call = recipe_describe_call(now->job);
    compare_sources(findings, before->job, now->job);
    if (!equals(old_call, call))
        findings_add(findings, CAUSE(CALL), "", "this is %s, and that was %s", call, old_call);
    else if (!equals(before->job->arch, now->job->arch))
        findings_add(findings, CAUSE(ARCH), now->job->arch, "the architecture %s was %s",
                     now->job->arch, before->job->arch);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        compare_lists((struct comparison){findings, lists[i].reason, lists[i].noun,
                                          lists[i].items_of(arena, before->job),
                                          lists[i].items_of(arena, now->job)});
    if (!blob_equals(before->headers, now->headers))
        compare_lists((struct comparison){findings, CAUSE(HEADER), "in-memory header",
                                          headers_of(arena, before->header_set),
                                          headers_of(arena, now->header_set)});
}

static bool holds(int folder_fd, Wire__Input input, bool mtimes_matter)
{
    AUTO_ARENA struct arena arena = {0};
    Wire__Manifest manifest = WIRE__MANIFEST__INIT;
    input.same_as = 0;
    manifest.inputs = (Wire__Input *[]){&input};
    manifest.n_inputs = 1;
    manifest.mtimes_matter = mtimes_matter;
    return manifest_verify(&arena, folder_fd, &manifest) != MANIFEST_STALE;
}

static void report_file(struct findings *findings, const char *path, const char *fate)
{
    path += starts_with(path, "./") ? 2 : 0;
    findings_add(findings, CAUSE(FILE), path, "%s %s", path, fate);
}

#define APPEARED "now exists, where the compiler had looked in vain"

static void report_appearances(struct findings *findings, int folder_fd, const Wire__Input *absence)
{
    Wire__Input one = *absence;
    one.n_names = 1;
    for (one.names = absence->names; one.names < absence->names + absence->n_names; one.names++)
        if (!stamps_match_input(folder_fd, &one))
            report_file(findings, arena_printf(findings->arena, "%s/%s", one.path, *one.names),
                        APPEARED);
}

void differences_in_files(struct findings *findings, const Wire__Manifest *manifest,
                          const char *folder, const char *program_folder)
{
    AUTO_CLOSE const int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (size_t i = 0; i < manifest->n_inputs; i++) {
        const Wire__Input *input = manifest->inputs[i];
        if (holds(folder_fd, *input, manifest->mtimes_matter))
            continue;
        if (input->kind == WIRE__INPUT__KIND__ABSENT)
            report_appearances(findings, folder_fd, input);
        else if (input->kind == WIRE__INPUT__KIND__DANGLING)
            report_file(findings, input->path, APPEARED);
        else if (faccessat(folder_fd, input->path, F_OK, 0) < 0)
            report_file(findings, input->path, "is gone");
        else if (manifest->mtimes_matter && holds(folder_fd, *input, false))
            report_file(findings, input->path, "was touched, and debug information has its time");
        else
            report_file(findings, input->path, "changed");
    }
    if (manifest->n_absent_beside_program > 0)
        report_appearances(findings, AT_FDCWD,
                           &(Wire__Input){.kind = WIRE__INPUT__KIND__ABSENT,
                                          .path = (char *)program_folder,
                                          .n_names = manifest->n_absent_beside_program,
                                          .names = manifest->absent_beside_program});
}
