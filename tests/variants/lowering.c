#include "tests/variants/lowering.h"

static const char *refuse_survey(void *log, const struct lower_source *source, size_t *ret_size)
{
    (void)ret_size;
    text_printf(log, "%s: error: this needs a compiler\n", source->name);
    return NULL;
}

struct lowered lower_text(const char *arch, const char *name, const char *text)
{
    struct text log = {.arena = &test_arena};
    struct lowering lowering = {
        .arena = &test_arena, .log = &log, .compile_survey = refuse_survey, .context = &log};
    cr_assert(target_parse(&test_arena, arch, &lowering.target));
    PUSH(&test_arena, lowering.sources,
         (struct lower_source){name, ends_with(name, ".c"), {.text = text, .vendor_header = ""}});
    const bool succeeded = lower(&lowering);
    lower_release(&lowering);
    return (struct lowered){succeeded, text_string(&log), lowering.sources.items[0].lowered,
                            lowering.routines};
}

const char *const architectures[3] = {"sm_90", "gfx90a", "host"};

void expect_error_everywhere(const char *text, int line, const char *message)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        const struct lowered lowered = lower_text(architectures[i], "k.cpp", text);
        cr_expect_not(lowered.succeeded, "%s accepts:\n%s", architectures[i], text);
        expect_contains(lowered.log, format("k.cpp:%d: error: ", line));
        expect_contains(lowered.log, message);
    }
}
