/* C and C++. The input is a mode, a source, a second text, and the three parts of a binding. The
 * second text is another source, and whatever a compiler would answer. */
#include "backends/diagnosis.h"
#include "backends/nvrtc_text.h"
#include "backends/prefix.h"
#include "directives/listing.h"
#include "gcc/c_source.h"
#include "tests/fuzz/input.h"

enum { IS_C = 1, HAS_TWO_SOURCES = 2, IS_RELOCATABLE = 4, USE_SHIFT = 3 };
enum use { FOR_NVIDIA, FOR_AMD, FOR_HOST, FOR_GCC, AROUND_PREPROCESSOR, USE_COUNT };

static const char *answer_survey(void *answer, const struct lower_source *source, size_t *ret_size)
{
    (void)source;
    *ret_size = strlen(answer);
    return answer;
}

static void lower_for(const char *arch, struct input *input, unsigned mode, const char *source,
                      char *second)
{
    struct arena *arena = &input->arena;
    struct text log = {.arena = arena};
    struct lowering lowering = {.arena = arena,
                                .is_relocatable = mode & IS_RELOCATABLE,
                                .log = &log,
                                .compile_survey = answer_survey,
                                .context = second};
    REQUIRE(target_parse(arena, arch, &lowering.target));
    PUSH(arena, lowering.sources, (struct lower_source){"a", mode & IS_C, {source, NULL, ""}});
    if (mode & HAS_TWO_SOURCES)
        PUSH(arena, lowering.sources, (struct lower_source){"b", false, {second, NULL, ""}});
    struct requested_binding binding = {input_text(input)};
    binding.target = input_text(input);
    binding.device_types = input_text(input);
    if (*binding.routine)
        PUSH(arena, lowering.bindings, binding);
    if (lower(&lowering)) {
        listing_of(&lowering);
        lower_explain_failure(&lowering, second);
    } else {
        REQUIRE(strstr(text_string(&log), "error: "));
    }
    lower_release(&lowering);
}

static void rewrite_for_gcc(struct arena *arena, bool is_c, const char *source,
                            const char *assembly)
{
    struct text log = {.arena = arena};
    struct rewriting rewriting = rewriting_start(&log, "a", source, EVERY_VENDOR);
    c_source_rewrite(&rewriting, is_c);
    if (rewriting.output && rewriting.program.errors == 0)
        c_source_read_assembly(&rewriting, assembly);
}

static void read_around_preprocessor(struct arena *arena, char *source, const char *output)
{
    REQUIRE(prefix_length(source) <= strlen(source));
    nvrtc_text_escape(arena, lexer_even_out(arena, source, strlen(source)));
    nvrtc_text_add_log(&(struct text){.arena = arena}, source);
    nvrtc_text_has_errors(source);
    diagnosis_find_trouble(arena, source);
    diagnosis_shows_clock(source, time(NULL));
    macros_restore(arena, source);
    const char *const histories[] = {NULL, nvrtc_text_history(arena, source)};
    for (size_t i = 0; i < COUNT_OF(histories); i++) {
        const struct preprocessed preprocessed = {source, histories[i], ""};
        /* A probe is also what a preprocessor makes of it, if it expands nothing. */
        const char *probe = macros_probe(arena, &preprocessed, "-Dseq");
        if (probe)
            macros_apply(arena, &preprocessed, *output ? output : probe);
    }
    nvrtc_text_cut_end(source);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const architectures[] = {"sm_90a", "gfx90a:xnack-", "host"};
    AUTO_INPUT struct input input = {data, size};
    const unsigned mode = input_byte(&input);
    const enum use use = (mode >> USE_SHIFT) % USE_COUNT;
    char *source = input_text(&input);
    char *second = input_text(&input);
    if (use == FOR_GCC)
        rewrite_for_gcc(&input.arena, mode & IS_C, source, second);
    else if (use == AROUND_PREPROCESSOR)
        read_around_preprocessor(&input.arena, source, second);
    else
        lower_for(architectures[use], &input, mode, source, second);
    return 0;
}
