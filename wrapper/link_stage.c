/* In place of collect2: adds the client, and has the offload compilers run under accd-cc too. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

#include "base/install.h"
#include "wrapper/failure.h"
#include "wrapper/link_inputs.h"
#include "wrapper/spool.h"
#include "wrapper/stages.h"
#include "wrapper/start.h"

static struct spool start_object(struct arena *arena)
{
    const struct text object = spool_read_file(arena, install_path(arena, INSTALLED_START_OBJECT));
    char *place = memmem(object.data, object.length, START_PLACEHOLDER, sizeof START_PLACEHOLDER);
    if (!place)
        fail(EXIT_FAILURE, "%s is damaged", install_path(arena, INSTALLED_START_OBJECT));
    strncpy(place, install_path(arena, INSTALLED_OFFLOAD_CLIENT), PATH_MAX - 1);
    return spool_create(arena, object.data, object.length);
}

/* A linker script, which defines these symbols only if nothing else does. */
static const char *nohost_script(struct arena *arena, const Offload__Record *record)
{
    struct text script = {.arena = arena};
    for (size_t i = 0; i < record->n_routines; i++)
        if (*record->routines[i]->absent_host_symbol)
            text_printf(&script, "PROVIDE_HIDDEN(\"%s\" = " START_NOHOST_FUNCTION ");\n",
                        record->routines[i]->absent_host_symbol);
    return script.data;
}

/* lto-wrapper takes the offload compilers' options from here, and splits them at spaces. */
static void wrap_offload_compilers(const struct command *link, const Offload__Record *record)
{
    struct arena *arena = link->arena;
    const blob packed = message_pack(arena, &record->base);
    const char *options = getenv("COLLECT_GCC_OPTIONS");
    const char *ours =
        arena_printf(arena, "'-foffload-options=-wrapper %s," DEVICE_STAGE_OPTION ",%s%s -lm'",
                     spool_of_descriptor(arena, open("/proc/self/exe", O_RDONLY)).path,
                     spool_create(arena, packed.data, packed.len).path,
                     command_has(link, "-lgfortran") ? " -lgfortran" : "");
    setenv("COLLECT_GCC_OPTIONS", arena_printf(arena, "%s %s", ours, options ? options : ""), 1);
}

int link_stage_run(struct arena *arena, char **words)
{
    const struct command link = command_parse(arena, words, "-o -L -l -plugin -dynamic-linker");

    Offload__Record *record = link_inputs_gather(&link);
    string_list device_options = {0};
    string_split(arena, getenv(DEVICE_OPTIONS_VARIABLE) ? getenv(DEVICE_OPTIONS_VARIABLE) : "",
                 "\n", &device_options);
    record->options = (char **)device_options.items;
    record->n_options = device_options.count;
    wrap_offload_compilers(&link, record);
    if (command_has(&link, "-r") || !command_has(&link, "-lgomp"))
        command_exec_words(words);

    /* Before libgomp: after the user's own inputs, and before the C library and the last objects.
     */
    struct command extended = {arena, words[0]};
    bool is_added = false;
    for (char **word = words + 1; *word; word++) {
        if (!is_added && (equals(*word, "-lgomp") || !word[1])) {
            is_added = true;
            const char *script = nohost_script(arena, record);
            command_add(&extended, NULL, start_object(arena).path);
            if (script)
                command_add(&extended, NULL, spool_of_string(arena, script).path);
            for (const char *const *math =
                     STRINGS("--push-state", "--as-needed", "-lm", "--pop-state");
                 *math; math++)
                command_add(&extended, *math, NULL);
        }
        command_add(&extended, NULL, *word);
    }
    command_exec(&extended);
}
