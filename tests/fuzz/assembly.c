/* The device link, from lto1's output to the PTX for the driver. The input is a mode, PTX or AMD
 * assembly, GCC's dump of it, and the packed records of the objects. */
#include "gcc/gcn.h"
#include "gcc/gimple.h"
#include "gcc/nvptx.h"
#include "gcc/splice.h"
#include "tests/fuzz/input.h"

enum { IS_AMD = 1, SKIPS_BUILD = 2, ONLY_CHECKS = 4 };

static const char *fail_survey(void *context, const struct lower_source *source, size_t *ret_size)
{
    (void)context, (void)source, (void)ret_size;
    return NULL;
}

static void write_thunks(struct splice *splice)
{
    struct arena *arena = splice->program.arena;
    struct lowering lowering = {.arena = arena,
                                .target = splice->program.target,
                                .log = splice->program.log,
                                .compile_survey = fail_survey,
                                .extension = &splice->thunks.extension};
    const Offload__Record *record = splice->record;
    for (size_t i = 0; i == 0 || i < record->n_sources; i++) {
        const char *text = record->n_sources > 0 ? blob_string(record->sources[i]->text) : "";
        PUSH(arena, lowering.sources, (struct lower_source){"a.cu", false, {text, NULL, ""}});
    }
    lower(&lowering);
    lower_release(&lowering);
}

/* As the worker does. `cuda` stands for NVRTC's output, but for the thunks. */
static void link_for_gpu(struct text *log, bool only_checks, const char *ptx, const char *cuda)
{
    struct arena *arena = log->arena;
    struct splice splice = {{.arena = arena, .log = log}, only_checks};
    REQUIRE(target_parse(arena, "sm_90", &splice.program.target));
    if (!splice_plan(&splice, ptx))
        return;
    if (splice.thunks.list.count > 0) {
        write_thunks(&splice);
        struct text compiled = {.arena = arena};
        for (size_t i = 0; i < splice.thunks.list.count; i++)
            text_printf(&compiled, ".visible .entry " THUNK_KERNEL "%zu()\n{\n\tret;\n}\n", i);
        text_puts(&compiled, cuda);
        if (!splice_add_cuda(&splice, compiled.data))
            return;
        splice_write_cuda(&splice);
    }
    splice_write(&splice);
}

/* As accd-cc does. Returns NULL after an error. */
static const char *build(struct text *log, bool is_amd, const char *assembly, const char *dump,
                         const Offload__Record *record)
{
    struct image image = {{.arena = log->arena, .log = log}, assembly, {log->arena}};
    struct ptx_module module = {0};
    image.program.target =
        is_amd ? (struct target){VENDOR_AMD, "radeon", "", ""} : (struct target){VENDOR_NVIDIA};
    if (is_amd)
        gcn_read(&image);
    else
        module = nvptx_read(&image);
    gimple_read_dump(&image.table, dump);
    image_attach(&image, record);
    image_may_have_lost_calls(&image);
    if (image.program.errors == 0)
        image_resolve(&image);
    if (image.program.errors > 0)
        return NULL;
    return is_amd ? gcn_bind(&image) : nvptx_prepare(&image, &module, *record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_INPUT struct input input = {data, size};
    struct arena *arena = &input.arena;
    struct text log = {.arena = arena};
    const unsigned mode = input_byte(&input);
    const char *assembly = input_text(&input);
    const char *dump = input_text(&input);
    const Offload__Record *record =
        message_unpack(arena, &offload__record__descriptor, input_rest(&input));
    if (!record)
        return 0;
    /* A program may carry any PTX and any record. */
    const char *built = mode & SKIPS_BUILD
                            ? arena_printf(arena, "%s%s", assembly, record_comments(arena, record))
                            : build(&log, mode & IS_AMD, assembly, dump, record);
    if (built && !(mode & IS_AMD))
        link_for_gpu(&log, mode & ONLY_CHECKS, built, assembly);
    return 0;
}
