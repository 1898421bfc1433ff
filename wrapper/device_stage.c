/* In place of an offload compiler's programs. Its lto1 makes the device code of the whole program.
 */
#include <stdlib.h>

#include "base/files.h"
#include "cli/output.h"
#include "gcc/gcn.h"
#include "gcc/gimple.h"
#include "gcc/nvptx.h"
#include "wrapper/checking.h"
#include "wrapper/command.h"
#include "wrapper/spool.h"
#include "wrapper/stages.h"

/* GCC 12 crashes in this pass on a struct that the host returns in registers. Binding keeps such
 * functions, which it would otherwise have inlined. */
#define ALWAYS_DISABLED "tree-nrv"
#define PASSES_BETWEEN_FUNCTIONS                                                           \
    " ipa-inline ipa-cp ipa-sra ipa-pure-const ipa-modref ipa-icf tree-local-pure-const2 " \
    "tree-modref2 tree-vrp1 tree-vrp2"

struct device_compile {
    struct image image;
    struct ptx_module module;
    struct text messages;
};

static Offload__Record *read_record(struct arena *arena, const char *path)
{
    const struct text packed = spool_read_file(arena, path);
    return message_unpack(arena, &offload__record__descriptor, blob_of(packed.data, packed.length));
}

/* lto1 prints a note for each pass that is disabled. */
static void keep_messages(struct text *to, const char *printed)
{
    string_list lines = {0};
    string_split(to->arena, printed, "\n", &lines);
    FOR_EACH(line, lines)
        if (!strstr(*line, "[0, 4294967295]"))
            text_printf(to, "%s\n", *line);
}

/* Returns lto1's exit status. */
static int compile(const struct command *given, const char *record_path, const char *disabled,
                   struct device_compile *ret)
{
    struct arena *arena = given->arena;
    const struct spool output = spool_of_string(arena, "");
    const struct spool dump = spool_of_string(arena, "");
    const struct spool printed = spool_of_string(arena, "");
    struct command command = command_without(given, "-o");
    string_list passes = {0};
    string_split(arena, disabled, " ", &passes);
    FOR_EACH(pass, passes)
        command_add(&command, arena_printf(arena, "-fdisable-%s", *pass), NULL);
    command_add(&command, arena_printf(arena, GIMPLE_DUMP_OPTION "%s", dump.path), NULL);
    command_add(&command, "-o", output.path);
    const int status = command_run(&command, (struct streams){.error = printed.fd});

    *ret = (struct device_compile){.messages = {arena}};
    keep_messages(&ret->messages, spool_read(arena, printed).data);
    struct image *image = &ret->image;
    *image = (struct image){
        {.arena = arena, .log = &ret->messages}, spool_read(arena, output).data, {arena}};
    if (status != 0)
        return status;
    image->program.target = strstr(given->program, "nvptx")
                                ? (struct target){VENDOR_NVIDIA}
                                : (struct target){VENDOR_AMD, "radeon", "", ""};
    if (image->program.target.vendor == VENDOR_NVIDIA)
        ret->module = nvptx_read(image);
    else
        gcn_read(image);
    gimple_read_dump(&image->table, spool_read(arena, dump).data);
    image_attach(image, read_record(arena, record_path));
    return EXIT_SUCCESS;
}

static int compile_and_bind(const struct command *command, const char *record_path)
{
    struct arena *arena = command->arena;
    struct device_compile compiled;
    struct image *image = &compiled.image;
    int status = compile(command, record_path, ALWAYS_DISABLED, &compiled);
    if (status == 0 && image_may_have_lost_calls(image)) {
        status = compile(command, record_path, ALWAYS_DISABLED PASSES_BETWEEN_FUNCTIONS, &compiled);
    }
    if (status == 0 && image->program.errors == 0)
        image_resolve(image);
    if (status == 0 && image->program.errors == 0) {
        const bool is_ptx = image->program.target.vendor == VENDOR_NVIDIA;
        const char *assembly =
            is_ptx ? nvptx_prepare(image, &compiled.module, *read_record(arena, record_path))
                   : gcn_bind(image);
        if (is_ptx)
            checking_run(image, assembly);
        spool_write_file(command_value(command, "-o"), assembly);
    }
    output_message(text_string(&compiled.messages));
    return status != 0 ? status : image->program.errors > 0;
}

int device_stage_run(struct arena *arena, const char *record_path, char **words)
{
    struct command command = command_parse(arena, words, "-o");
    const char *program = basename(command.program);
    if (equals(program, "lto1") && command_has(&command, "-o") &&
        read_record(arena, record_path)->n_routines > 0)
        return compile_and_bind(&command, record_path);
    if (!ends_with(program, "as") || !strstr(command.program, "nvptx"))
        command_exec_words(words);
    /* It would ask whichever ptxas is on the path, and CUDA 13's knows none of GCC's default GPUs.
     */
    command_add(&command, "--no-verify", NULL);
    command_exec(&command);
}
