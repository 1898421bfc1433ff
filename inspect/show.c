/* accdctl show */
#include <stdlib.h>

#include "cache/differences.h"
#include "cli/output.h"
#include "inspect/commands.h"
#include "inspect/contents.h"
#include "inspect/listings.h"
#include "inspect/options.h"

enum { OPTION_SOURCE = FIRST_OWN_OPTION, OPTION_BINARY };
enum { ITEMS_SHOWN = 12 };

static const char *entry_name;
static const char *output_path;
static int extraction; /* the key of its option */
static const char *part_name;
static bool shows_all;

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    if (key == OPTION_SOURCE || key == OPTION_BINARY) {
        if (extraction)
            argp_error(state, "extract one thing at a time");
        extraction = key;
        part_name = value;
    } else if (key == 'o') {
        output_path = value;
    } else if (key == 'a') {
        shows_all = true;
    } else if (key == ARGP_KEY_ARG && !entry_name) {
        entry_name = value;
    } else if (key == ARGP_KEY_NO_ARGS) {
        argp_error(state, "no entry given: take one from the first column of 'accdctl list'");
    } else if (key == ARGP_KEY_END && output_path && !extraction) {
        argp_error(state, "-o needs --source or --binary");
    } else if (key == ARGP_KEY_END && extraction && common_options.as_json && !output_path) {
        argp_error(state, "with --json, add -o FILE");
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"source", OPTION_SOURCE, "NAME", OPTION_ARG_OPTIONAL,
             "Extract the first source, or the source or in-memory header of this name", 0},
            {"binary", OPTION_BINARY, "KIND", OPTION_ARG_OPTIONAL,
             "Extract the module, or another of the entry's binaries, such as ptx", 0},
            {"output", 'o', "FILE", 0, "Extract to this file, not to standard output", 0},
            {"all", 'a', NULL, 0, "Do not shorten long lists", 0},
            {0}},
    .parser = parse_option,
    .args_doc = "ENTRY",
    .doc = "Shows an entry's options, bindings, manifest and log, or extracts its source or "
           "binary. ENTRY is a name from 'accdctl list' or 'accdctl why', or its start.\v"
           "Example:\n  accdctl show 3f9a12c4 --binary -o kernel.cubin\n\n"
           "Exit status: 0 on success, 1 on an error or if there is no such entry, 2 on wrong "
           "usage.",
    .children = json_option,
};

static const struct output *choose_part(const struct contents *contents)
{
    const bool is_source = extraction == OPTION_SOURCE;
    const output_list parts = is_source ? contents_sources(contents) : contents_binaries(contents);
    FOR_EACH(part, parts)
        if (!part_name || equals(part->name, part_name))
            return part;
    const char *name = contents->listing.entry_name;
    if (parts.count > 0)
        fail("the entry has no '%s'; 'accdctl show %s' lists what it has", part_name, name);
    if (is_source)
        fail("the request of %s is not recorded, so it has no source", name);
    fail("the entry has no binary; 'accdctl show %s' shows its log", name);
}

static void extract(const struct contents *contents)
{
    blob data = choose_part(contents)->data;
    const char *path = output_path ? output_path : "-";
    if (equals(path, "-") && isatty(STDOUT_FILENO)) {
        const char *text = blob_string(blob_copy(&lasting, data));
        if (strlen(text) < data.len)
            fail("this is not text; add -o FILE");
        text = inert_but(text, "\n\t");
        data = blob_of(text, strlen(text));
    }
    const int r = output_write(path, data.data, data.len);
    if (r < 0)
        fail("cannot write %s: %s", path, strerror(-r));
    if (common_options.as_json)
        json_print(json_pack("{so so}", "file", json_text(path), "bytes", json_count(data.len)));
}

/* One list of the description, in both forms. */
struct section {
    const char *key, *title;
    string_list lines;
    json_t *items;
};

static struct section section_start(const char *key, const char *title)
{
    return (struct section){key, title, .items = json_array()};
}

/* With no `item`, the line is the item. */
static void section_add(struct section *section, const char *line, json_t *item)
{
    PUSH(&lasting, section->lines, line);
    json_array_append_new(section->items, item ? item : json_text(line));
}

static struct section texts_section(const char *key, const char *title, char **texts, size_t count)
{
    struct section section = section_start(key, title);
    for (size_t i = 0; i < count; i++)
        section_add(&section, texts[i], NULL);
    return section;
}

static struct section parts_section(const char *key, const char *title, output_list parts)
{
    struct section section = section_start(key, title);
    FOR_EACH(part, parts)
        section_add(
            &section,
            formatted("%s, %s", text_or(part->name, "(unnamed)"), bytes_text(part->data.len)),
            json_pack("{so so}", "name", json_text(part->name), "bytes",
                      json_count(part->data.len)));
    return section;
}

static struct section bindings_section(const Wire__Job *job)
{
    struct section section = section_start("bindings", "Bindings");
    for (size_t i = 0; i < job->n_bindings; i++)
        section_add(&section, recipe_describe_binding(&lasting, job->bindings[i]), NULL);
    return section;
}

static struct section routines_section(const Wire__Result *result)
{
    struct section section = section_start("routines", "Routines");
    for (size_t i = 0; i < result->n_routines; i++) {
        const Wire__Routine *routine = result->routines[i];
        section_add(
            &section,
            formatted("%s:%u: %s -> %s", routine->file, routine->line, routine->name,
                      text_or(routine->target, routine->is_left_out ? "left out" : "its own body")),
            json_pack("{so so so so sb}", "name", json_text(routine->name), "file",
                      json_text(routine->file), "line", json_count(routine->line), "target",
                      json_text(routine->target), "left_out", routine->is_left_out));
    }
    return section;
}

static void add_input(struct section *section, const char *kind, const char *path, blob digest)
{
    struct text hex = {.arena = &lasting};
    text_add_hex(&hex, digest.data, digest.len);
    section_add(
        section, formatted("%-8s%s", kind, path),
        json_pack("{ss so ss*}", "kind", kind, "path", json_text(path), "sha256", hex.data));
}

/* Files that were read come first, since a long list is cut. */
static struct section manifest_section(const Wire__Manifest *manifest)
{
    static const char *const kinds[] = {[WIRE__INPUT__KIND__CONTENT] = "read",
                                        [WIRE__INPUT__KIND__LISTING] = "listed",
                                        [WIRE__INPUT__KIND__PRESENT] = "present",
                                        [WIRE__INPUT__KIND__ABSENT] = "absent",
                                        [WIRE__INPUT__KIND__DANGLING] = "absent"};
    struct section section = section_start("manifest", "Manifest");
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (size_t i = 0; i < manifest->n_inputs; i++) {
            const Wire__Input *input = manifest->inputs[i];
            for (size_t j = 0; input->kind == kind && j < input->n_names; j++)
                add_input(&section, kinds[kind], formatted("%s/%s", input->path, input->names[j]),
                          input->digest);
            if (input->kind == kind && kind != WIRE__INPUT__KIND__ABSENT)
                add_input(&section, kinds[kind], input->path, input->digest);
        }
    }
    for (size_t i = 0; i < manifest->n_absent_beside_program; i++)
        add_input(&section, "absent",
                  formatted("(program's folder)/%s", manifest->absent_beside_program[i]),
                  (blob){0});
    return section;
}

static struct section changes_section(const struct contents *contents)
{
    struct section section = section_start("changes", "Changed since");
    struct findings findings = {.arena = &lasting};
    if (contents->recipe.job)
        differences_in_files(&findings, contents->manifest, contents->recipe.folder,
                             contents->recipe.program_folder);
    for (size_t i = 0; i < findings.count && i < FINDINGS_KEPT; i++)
        section_add(&section, findings.kept[i]->text, NULL);
    if (findings.count > FINDINGS_KEPT)
        section_add(&section, formatted("and %zu more", findings.count - FINDINGS_KEPT), NULL);
    return section;
}

static void print_section(const struct section *section)
{
    const size_t count = section->lines.count;
    const size_t shown = shows_all || count <= ITEMS_SHOWN + 1 ? count : ITEMS_SHOWN;
    for (size_t i = 0; i < shown; i++)
        print_field(i == 0 ? section->title : "", inert(section->lines.items[i]));
    if (shown < count)
        print_field("", styled(FAINT, formatted("and %zu more: add --all", count - shown)));
}

static void print_overview(const struct contents *contents)
{
    const struct listing *listing = &contents->listing;
    const struct recipe *recipe = &contents->recipe;
    print_field("Entry", styled(BOLD, listing->entry_name));
    print_field("Name", inert(listing_title(listing)));
    print_field("Toolchain", inert(contents->result->compiler));
    print_field("Architecture", inert(text_or(listing->label.arch, "-")));
    print_field("Request", recipe->job ? recipe_describe_call(recipe->job) : "not recorded");
    if (recipe->job)
        print_field("Working folder",
                    formatted("%s%s", inert(recipe->folder),
                              *listing->scope ? " (the result depends on it)" : ""));
    print_field("Cost", duration_text(listing->compile_us));
    print_field("Size", bytes_text(listing->size));
    print_field("Hits", number_text(listing->hits));
    if (listing->made_ns)
        print_field("Made", age_text(listing->made_ns));
    print_field("Used", age_text(listing->used_ns));
}

static void describe(const struct contents *contents)
{
    const struct recipe *recipe = &contents->recipe;
    const Wire__Job *job = recipe->job ? recipe->job : &(Wire__Job){0};
    const Wire__Replay *replay = job->replay ? job->replay : &(Wire__Replay){0};
    const Wire__Toolchain *toolchain =
        message_unpack(&lasting, &wire__toolchain__descriptor, recipe->toolchain)
            ?: &(Wire__Toolchain){0};
    const struct section sections[] = {
        parts_section("sources", "Sources", contents_sources(contents)),
        texts_section("options", "Options", job->options, job->n_options),
        bindings_section(job),
        texts_section("name_expressions", "Name expressions", replay->name_expressions,
                      replay->n_name_expressions),
        texts_section("environment", "Environment", toolchain->environment,
                      toolchain->n_environment),
        routines_section(contents->result),
        parts_section("binaries", "Binaries", contents_binaries(contents)),
        manifest_section(contents->manifest),
        changes_section(contents)};
    const char *log = contents_log(contents);
    json_t *object = listing_as_json(&contents->listing);
    json_object_set_new(object, "folder", recipe->job ? json_text(recipe->folder) : json_null());
    json_object_set_new(object, "depends_on_folder", json_boolean(*contents->listing.scope));
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        json_object_set_new(object, sections[i].key, sections[i].items);
    json_object_set_new(object, "log", json_text(log));
    if (common_options.as_json) {
        json_print(object);
        return;
    }
    json_decref(object);
    print_overview(contents);
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        print_section(&sections[i]);
    if (*log)
        printf("\n%s\n%s%s", styled(BOLD, "Log"), inert_but(log, "\n\t"),
               ends_with(log, "\n") ? "" : "\n");
}

int command_show(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    const struct contents contents = contents_load(options_find_entry(entry_name));
    if (extraction)
        extract(&contents);
    else
        describe(&contents);
    return EXIT_SUCCESS;
}
