/* Seeded random selectors, and the variants that accd and Clang's -fopenmp choose for them.
 *
 * Clang departs from OpenMP 5.2, section 7.3, in ways that can change a choice:
 *   - It scores each property, so kind(gpu, nohost) is worth 2. Rule 2 values the selector.
 *   - It applies rule 6, that a strict subset scores 0, only to break a tie with the best so far.
 * So the choices may differ only where Clang's has one of those causes, or between equal scores,
 * which section 7.5 leaves to the implementation. Each cause is worked out here, apart from accd.
 */
#include "tests/support/modules.h"
#include "tests/support/random.h"

SANDBOX_SUITE(like_clang);

enum { BASES = 300, MOST_VARIANTS = 4, BASE_BODY = MOST_VARIANTS };

/* The traits of one selector, as bits. Those from OTHER_KIND on do not hold. */
enum {
    KIND = 1 << 0,
    SECOND_KIND = 1 << 1,
    ARCH = 1 << 2,
    ISA = 1 << 3,
    VENDOR = 1 << 4,
    CONDITION = 1 << 5,
    OTHER_KIND = 1 << 6,
    OTHER_ARCH = 1 << 7,
    OTHER_ISA = 1 << 8,
    OTHER_VENDOR = 1 << 9,
    FALSE_CONDITION = 1 << 10,
};

struct drawn {
    unsigned traits;
    unsigned vendor_score, condition_score; /* 0 for none */
};

struct base {
    struct drawn variants[MOST_VARIANTS];
    size_t count;
};

/* Each compiler is told the same target in its own words, since Clang is `llvm` on any. */
struct machine {
    const char *arch;
    const char *for_accd;
    const char *for_clang;
};

#define ON_GPU "-DKIND=gpu -DSECOND_KIND=nohost -DOTHER_KIND=cpu "
#define ON_CPU "-DKIND=cpu -DSECOND_KIND=host -DOTHER_KIND=gpu "
#define CLANG_DEVICE "-cc1 -fopenmp -fopenmp-is-device -emit-llvm "

static struct drawn draw(struct random *random)
{
    static const unsigned choices[][3] = {{KIND, KIND | SECOND_KIND, OTHER_KIND},
                                          {ARCH, ARCH, OTHER_ARCH},
                                          {ISA, ISA, OTHER_ISA},
                                          {VENDOR, VENDOR, OTHER_VENDOR},
                                          {CONDITION, CONDITION, FALSE_CONDITION}};
    struct drawn drawn = {0};
    while (!drawn.traits) {
        for (size_t i = 0; i < COUNT_OF(choices); i++) {
            const size_t roll = random_below(random, 16);
            drawn.traits |= roll < 5 ? choices[i][0] : roll < 7 ? choices[i][roll - 4] : 0;
        }
    }
    if (drawn.traits & (VENDOR | OTHER_VENDOR) && random_below(random, 2))
        drawn.vendor_score = 1 + (unsigned)random_below(random, 8);
    if (drawn.vendor_score && drawn.traits & (CONDITION | FALSE_CONDITION) &&
        random_below(random, 2))
        drawn.condition_score = 1 + (unsigned)random_below(random, 8);
    return drawn;
}

/* To Clang, two blocks that differ only in a score or a condition define one function twice. */
static struct base draw_base(struct random *random)
{
    struct base base = {0};
    for (const size_t count = 1 + random_below(random, MOST_VARIANTS); base.count < count;) {
        const struct drawn drawn = draw(random);
        bool is_new = true;
        for (size_t i = 0; i < base.count; i++) {
            const unsigned difference = drawn.traits ^ base.variants[i].traits;
            is_new &= difference != 0 && difference != (CONDITION | FALSE_CONDITION);
        }
        if (is_new)
            base.variants[base.count++] = drawn;
    }
    return base;
}

static const char *selector_text(struct drawn drawn)
{
    const unsigned traits = drawn.traits;
    string_list device = {0};
    string_list sets = {0};
    if (traits & (KIND | OTHER_KIND))
        PUSH(&test_arena, device,
             traits & SECOND_KIND ? "kind(KIND, SECOND_KIND)"
             : traits & KIND      ? "kind(KIND)"
                                  : "kind(OTHER_KIND)");
    if (traits & (ARCH | OTHER_ARCH))
        PUSH(&test_arena, device, traits & ARCH ? "arch(ARCH)" : "arch(ppc64)");
    if (traits & (ISA | OTHER_ISA))
        PUSH(&test_arena, device, traits & ISA ? "isa(ISA)" : "isa(sm_70)");
    if (device.count > 0)
        PUSH(&test_arena, sets, format("device={%s}", string_join(&test_arena, &device, ", ")));
    if (traits & (VENDOR | OTHER_VENDOR))
        PUSH(&test_arena, sets,
             format("implementation={vendor(%s%s)}",
                    drawn.vendor_score
                        ? format("VENDOR_SCORE(%u, %u) ", drawn.vendor_score, drawn.condition_score)
                        : "",
                    traits & VENDOR ? "VENDOR" : "ibm"));
    if (traits & (CONDITION | FALSE_CONDITION))
        PUSH(&test_arena, sets,
             format("user={condition(%s%s)}",
                    drawn.condition_score ? format("CONDITION_SCORE(%u) ", drawn.condition_score)
                                          : "",
                    traits & CONDITION ? "2 > 1" : "1 > 2"));
    return string_join(&test_arena, &sets, ", ");
}

/* Every function returns a number that names its base and itself. Odd bases use blocks. */
static void put_source(const struct base *bases)
{
    struct text source = {.arena = &test_arena};
    /* Clang 14 cannot parse a score on a condition, so it gets the sum on the vendor. */
    text_puts(
        &source,
        "#ifdef ACCD_DEVICE_KIND\n#define VENDOR_SCORE(v, c) score(v):\n"
        "#define CONDITION_SCORE(c) score(c):\n#else\n#define VENDOR_SCORE(v, c) score(v + c):\n"
        "#define CONDITION_SCORE(c)\n#endif\n#pragma omp declare target\n");
    for (int i = 0; i < BASES; i++) {
        const char *own = format("static int f%d(void) { return 7%03d%d; }\n", i, i, BASE_BODY);
        for (size_t j = 0; j < bases[i].count && i % 2 == 0; j++)
            text_printf(&source, "static int v%d_%zu(void) { return 7%03d%zu; }\n", i, j, i, j);
        text_puts(&source, i % 2 ? own : "");
        for (size_t j = 0; j < bases[i].count; j++)
            text_printf(&source,
                        i % 2 ? "#pragma omp begin declare variant match(%3$s)\n"
                                "static int f%1$d(void) { return 7%1$03d%2$zu; }\n"
                                "#pragma omp end declare variant\n"
                              : "#pragma omp declare variant(v%1$d_%2$zu) match(%3$s)\n",
                        i, j, selector_text(bases[i].variants[j]));
        text_puts(&source, i % 2 ? "" : own);
    }
    text_puts(&source, "KERNEL void all(volatile int *out) {\n");
    for (int i = 0; i < BASES; i++)
        text_printf(&source, "out[%d] = f%d();\n", i, i);
    text_puts(&source, "}\n#pragma omp end declare target\n");
    put_file("k.c", source.data);
}

static bool is_subset(struct drawn part, struct drawn whole)
{
    return part.traits != whole.traits && (part.traits & ~whole.traits) == 0 &&
           whole.traits < OTHER_KIND &&
           (!(part.traits & VENDOR) || part.vendor_score == whole.vendor_score) &&
           (!(part.traits & CONDITION) || part.condition_score == whole.condition_score);
}

/* By the specification. The base function gets -1, and a variant that does not match -2. */
static int score_of(const struct base *base, size_t index)
{
    if (index == BASE_BODY)
        return -1;
    const struct drawn drawn = base->variants[index];
    if (drawn.traits >= OTHER_KIND)
        return -2;
    for (size_t i = 0; i < base->count; i++)
        if (is_subset(drawn, base->variants[i]))
            return 0;
    return 1 + !!(drawn.traits & KIND) + 2 * !!(drawn.traits & ARCH) + 4 * !!(drawn.traits & ISA) +
           (int)(drawn.vendor_score + drawn.condition_score);
}

static size_t choice_in(const char *code, const char *number_format, int base)
{
    size_t choice = 0;
    int found = 0;
    for (size_t j = 0; j <= BASE_BODY; j++) {
        if (strstr(code, format(number_format, 70000 + 10 * base + (int)j))) {
            choice = j;
            found++;
        }
    }
    cr_assert_eq(found, 1, "f%d has %d values in:\n%.3000s", base, found, code);
    return choice;
}

static const char *accd_code(const struct machine *machine)
{
    const bool is_host = equals(machine->arch, "host");
    must_run("accdctl compile k.c --arch %s -o module -DKERNEL=%s %s", machine->arch,
             is_host ? "" : "__global__", machine->for_accd);
    if (!is_host)
        return is_nvidia(machine->arch) ? get_file("module").data
                                        : machine_code(machine->arch, "module");
    int values[BASES];
    ((void (*)(int *))host_symbol("module", "all"))(values);
    struct text code = {.arena = &test_arena};
    for (int i = 0; i < BASES; i++)
        text_printf(&code, " %#x ", (unsigned)values[i]);
    return code.data;
}

/* For NVIDIA it reads PTX, since ptxas disguises half the constants as pairs of floats. */
static void compare(struct machine machine, unsigned short seed)
{
    need_compiler(machine.arch);
    need(run("command -v clang").status == 0, "clang");
    struct random random = {{seed, 8, 52}};
    struct base *bases = ARENA_NEW(&test_arena, struct base, BASES);
    for (int i = 0; i < BASES; i++)
        bases[i] = draw_base(&random);
    put_source(bases);
    const char *ours = accd_code(&machine);
    const char *theirs = must_run(
        "clang %s -DVENDOR=llvm -DKERNEL= -O1 -w k.c -o k.ll && grep 'store volatile' k.ll",
        machine.for_clang);

    int ties = 0;
    int by_properties = 0;
    int by_subsets = 0;
    for (int i = 0; i < BASES; i++) {
        const struct base *base = &bases[i];
        const size_t our = choice_in(ours, is_nvidia(machine.arch) ? " %d;" : " %#x", i);
        const size_t their = choice_in(theirs, " %d,", i);
        for (size_t j = 0; j < base->count; j++)
            cr_expect_geq(score_of(base, our), score_of(base, j), "f%d: %zu beats %zu", i, j, our);
        cr_expect_geq(score_of(base, our), -1, "f%d: %zu does not match", i, our);
        if (our == their)
            continue;
        cr_assert_geq(score_of(base, their), 0, "f%d: Clang chose %zu, accd %zu", i, their, our);
        if (base->variants[their].traits & SECOND_KIND)
            by_properties++;
        else if (score_of(base, their) == score_of(base, our))
            ties++;
        else if (score_of(base, their) == 0)
            by_subsets++;
        else
            cr_expect_fail("f%d: Clang chose %s, accd %s", i, selector_text(base->variants[their]),
                           selector_text(base->variants[our]));
    }
    cr_log_info("%s: of %d, %d differ by a tie, %d by scored properties and %d by subsets",
                machine.arch, BASES, ties, by_properties, by_subsets);
    cr_expect_lt(ties + by_properties + by_subsets, BASES / 10);
}

Test(like_clang, on_nvidia)
{
    compare((struct machine){"sm_80", ON_GPU "-DARCH=nvptx -DISA=sm_80 -DVENDOR=nvidia --emit ptx",
                             CLANG_DEVICE ON_GPU "-triple nvptx64 -target-cpu sm_80 -DARCH=nvptx64 "
                                                 "-DISA=sm_80"},
            1);
}

Test(like_clang, on_amd)
{
    compare((struct machine){"gfx90a", ON_GPU "-DARCH=amdgcn -DISA=gfx90a -DVENDOR=llvm",
                             CLANG_DEVICE ON_GPU "-triple amdgcn-amd-amdhsa -target-cpu gfx90a "
                                                 "-DARCH=amdgcn '-DISA=\"gfx90a-insts\"'"},
            2);
}

#ifdef __x86_64__
Test(like_clang, on_host)
{
    compare((struct machine){"host", ON_CPU "-DARCH=x86_64 -DISA=sse2 -DVENDOR=gnu",
                             "-fopenmp -S -emit-llvm " ON_CPU "-DARCH=x86_64 -DISA=sse2"},
            3);
}
#endif
