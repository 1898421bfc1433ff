/* Which variant is chosen, and which directives are refused. No compiler is involved. */
#include "directives/constants.h"
#include "gcc/c_source.h"
#include "tests/variants/lowering.h"

static void release_arena(void)
{
    arena_release(&test_arena);
}

TestSuite(selectors, .fini = release_arena, .timeout = 300);

#define OMP "\n#pragma omp "
#define GCC_ON_X86 "#define __GNUC__ 12\n#define __x86_64__ 1\n#define __SSE4_2__ 1\n"

/* The variants are a, b and c, and "" is the base function. */
static const char *chosen(const char *arch, const char *const *selectors)
{
    struct text source = {.arena = &test_arena};
    text_puts(&source, GCC_ON_X86 "void a() {}\nvoid b() {}\nvoid c() {}");
    for (int i = 0; i < 3 && selectors[i]; i++)
        text_printf(&source, OMP "declare variant(%c) match(%s)", 'a' + i, selectors[i]);
    text_puts(&source, "\nvoid f() {}");
    const struct lowered lowered = lower_text(arch, "k.cpp", source.data);
    cr_assert(lowered.succeeded, "%s", lowered.log);
    return lowered.routines.items[0].target;
}

Test(selectors, each_target_has_its_traits)
{
    static const char *const cases[][2] = {
        {"device={kind(gpu)}", "sm_90 sm_90a gfx90a gfx90a:xnack-"},
        {"device={kind(nohost, \"gpu\")}", "sm_90 sm_90a gfx90a gfx90a:xnack-"},
        {"device={kind(cpu)}", "host"},
        {"device={kind(host)}", "host"},
        {"device={kind(any)}", "sm_90 sm_90a gfx90a gfx90a:xnack- host"},
        {"device={kind(fpga)}", ""},
        {"device={kind(cpu, gpu)}", ""},
        {"device={arch(nvptx)}", "sm_90 sm_90a"},
        {"device={arch(nvptx, nvptx64)}", "sm_90 sm_90a"},
        {"device={arch(amdgcn)}", "gfx90a gfx90a:xnack-"},
        {"device={arch(GCN)}", "gfx90a gfx90a:xnack-"},
        {"device={arch(x86_64)}", "host"},
        {"device={arch(aarch64)}", ""},
        {"device={isa(sm_90)}", "sm_90 sm_90a"},
        {"device={isa(\"sm_90a\")}", "sm_90a"},
        {"device={isa(sm_80)}", ""},
        {"device={isa(gfx90a)}", "gfx90a gfx90a:xnack-"},
        {"device={isa(\"gfx90a:xnack-\")}", "gfx90a:xnack-"},
        {"device={isa(host, \"sse4.2\")}", "host"},
        {"device={isa(avx512f)}", ""},
        {"implementation={vendor(nvidia)}", "sm_90 sm_90a"},
        {"implementation={vendor(amd)}", "gfx90a gfx90a:xnack-"},
        {"implementation={vendor(llvm)}", "gfx90a gfx90a:xnack-"},
        {"implementation={vendor(gnu)}", "host"},
        {"user={condition(0)}", ""},
        {" user = { condition ( 2 > 1 ) } , device = { kind ( cpu ) } ", "host"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (const char *const *arch =
                 STRINGS("sm_90", "sm_90a", "gfx90a", "gfx90a:xnack-", "host");
             *arch; arch++)
            cr_expect_eq(*chosen(*arch, STRINGS(cases[i][0])) == 'a', is_one_of(*arch, cases[i][1]),
                         "%s on %s", cases[i][0], *arch);
}

Test(selectors, the_highest_score_wins)
{
    static const char *const cases[][4] = {
        {"a", "device={arch(nvptx)}", "device={kind(gpu)}"},
        {"a", "device={isa(sm_90)}", "device={kind(gpu), arch(nvptx)}"},
        {"a", "device={kind(gpu), arch(nvptx), isa(sm_90)}", "user={condition(score(6): 1)}"},
        {"a", "user={condition(score(8): 1)}", "device={kind(gpu), arch(nvptx), isa(sm_90)}"},
        {"a", "device={kind(gpu)}", "user={condition(score(100): 0)}"},
        {"b", "user={condition(score(5): 1)}",
         "implementation={vendor(score(3): nvidia)}, user={condition(score(3): 1)}"},
        /* A selector counts once, however many properties it has. */
        {"a", "device={arch(nvptx)}", "device={kind(gpu, nohost)}"},
        {"a", "device={kind(gpu)}", "device={kind(any)}"},
        /* A strict subset scores 0, but only of a selector that matches. */
        {"a", "device={kind(gpu)}, implementation={vendor(nvidia)}", "device={kind(gpu)}"},
        {"a", "device={kind(gpu)}", "device={kind(gpu)}, implementation={vendor(amd)}"},
        {"a", "device={arch(nvptx64)}, implementation={vendor(nvidia)}", "device={arch(nvptx)}"},
        {"a", "user={condition(score(9): 1)}", "user={condition(1)}, device={kind(gpu)}"},
        /* Ties. */
        {"b", "device={kind(gpu)}", "device={kind(nohost)}"},
        {"a", "device={isa(sm_90a)}", "device={isa(sm_90)}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(chosen("sm_90a", &cases[i][1]), cases[i][0], "%s against %s", cases[i][1],
                         cases[i][2]);
}

Test(selectors, wrong_clauses_are_errors_on_every_target)
{
    static const char *const cases[][2] = {
        {"", "needs a 'match' clause"},
        {"match()", "expected a selector set"},
        {"match(construct={parallel})", "the 'construct' set has no meaning here"},
        {"match(target_device={kind(gpu)})", "the 'target_device' set has no meaning here"},
        {"match(devise={kind(gpu)})", "unknown selector set 'devise'"},
        {"match(implementation={extension(match_any)})", "'extension' has no meaning here"},
        {"match(implementation={unified_shared_memory})", "has no meaning here"},
        {"match(device={device_num(0)})", "'device_num' has no meaning here"},
        {"match(device={vendor(amd)})", "belongs to the 'implementation' set"},
        {"match(device={kind(tpu)})", "unknown kind 'tpu'"},
        {"match(device={kind(\"\")})", "unknown kind ''"},
        {"match(device={kind(\"cpu gpu\")})", "unknown kind"},
        {"match(device={kind()})", "expected a property of 'kind'"},
        {"match(device={arch(sm_90)})", "unknown arch 'sm_90'"},
        {"match(device={isa(sm90)})", "unknown isa 'sm90'"},
        {"match(implementation={vendor(radeon)})", "unknown vendor 'radeon'"},
        {"match(device={kind(score(1): gpu)})", "takes no score"},
        {"match(user={condition(score(-1): 1)})", "may not be negative"},
        {"match(user={condition(n > 1)})", "'n' is not a macro"},
        {"match(user={condition(1 / 0)})", "is not defined"},
        {"match(user={condition(0.5)})", "is not an integer"},
        {"match(device={kind(gpu), kind(cpu)})", "'kind' is given twice"},
        {"match(device={kind(gpu)}, device={isa(sm_90)})", "'device' set is given twice"},
        {"match(device={kind(gpu)}) match(device={kind(cpu)})", "more than one 'match'"},
        {"match(device={kind(gpu)}) adjust_args(nothing: x)", "'adjust_args' has no meaning"},
        {"match(device={kind(gpu)}", "expected ')' at the end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_error_everywhere(
            format("int n; void g() {}" OMP "declare variant(g) %s\nvoid f();", cases[i][0]), 2,
            cases[i][1]);
        expect_error_everywhere(
            format("int n;" OMP "begin declare variant %s" OMP "end declare variant", cases[i][0]),
            2, cases[i][1]);
    }
}

#define ANY " match(device={kind(any)})\n"

Test(selectors, misplaced_directives_are_errors_on_every_target)
{
    static const char *const cases[][2] = {
        {OMP "declare variant(g)" ANY "int n;", "must be followed by the declaration"},
        {OMP "declare variant(g)" ANY "void e(), f();", "of one function"},
        {OMP "declare variant(e: g)" ANY "void f();", "is not the one that follows"},
        {"struct s {" OMP "declare variant(g)" ANY "void f(); };", "free functions"},
        {OMP "declare variant(g)" ANY "__global__ void k() {}", "a kernel cannot name a variant"},
        {OMP "declare variant(g)" ANY "template <class T> T f(T);", "is a template"},
        {OMP "declare variant(f)" ANY "void f() {}", "in a circle"},
        {OMP "declare variant(g)" ANY "void f();" OMP "declare variant(f)" ANY
             "void g() {}\nvoid f() {}",
         "in a circle"},
        {OMP "begin declare variant" ANY, "has no 'end declare variant'"},
        {OMP "begin declare variant match(device={kind(fpga)})", "has no 'end declare variant'"},
        {OMP "end declare variant", "ends no block"},
        {"void f() {" OMP "begin declare variant" ANY OMP "end declare variant\n}",
         "namespace scope"},
        {OMP "declare target", "has no 'end declare target'"},
        {OMP "end declare target", "ends no block"},
        {OMP "declare target map(f)", "not a clause of 'declare target'"},
        {"void f() {" OMP "dispatch novariants(1)\nf(); }", "holds for every call"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_error_everywhere(cases[i][0], 2, cases[i][1]);
}

Test(selectors, a_variant_that_calls_its_base_gets_a_warning)
{
    const struct lowered lowered = lower_text("host", "k.c",
                                              "int f(int);\nint g(int n) { return f(n); }" OMP
                                              "declare variant(g)" ANY "int f(int);");
    expect_contains(lowered.log, "k.c:2: warning: this call of 'f' reaches its variant 'g' again");
}

Test(selectors, depth_and_number_are_limited)
{
    struct text blocks = {.arena = &test_arena};
    struct text many = {.arena = &test_arena};
    struct text expression = {.arena = &test_arena};
    for (int i = 0; i < 20000; i++) {
        text_puts(&blocks, "#pragma omp begin declare variant" ANY);
        text_puts(&many, "#pragma omp declare variant(g)" ANY);
        text_puts(&expression, i % 2 ? "(" : "1 ? ");
    }
    expect_error_everywhere(format("%svoid f();", many.data), 1001, "1000 variants at most");
    expect_error_everywhere(blocks.data, 65, "may nest 64 deep at most");
    expect_error_everywhere(
        format("#pragma omp begin declare variant match(user={condition(%s", expression.data), 1,
        "may nest 256 deep at most");
}

Test(selectors, accd_cc_leaves_these_directives_to_gcc)
{
    const char *for_gcc =
        OMP "declare variant(g) match(construct={simd})\nvoid h(int *a) {\n"
            "#pragma acc cache(a)\n}" OMP "begin declare variant match(device={kind(fpga)})\n"
            "void e(void) {}" OMP "end declare variant" OMP "declare target\n";
    struct text log = {.arena = &test_arena};
    struct rewriting rewriting = rewriting_start(
        &log, "k.c", format("#pragma acc routine seq bind(g)\nvoid f(void) {}%s", for_gcc),
        EVERY_VENDOR);
    c_source_rewrite(&rewriting, true);
    cr_assert_not_null(rewriting.output, "%s", text_string(&log));
    expect_contains(rewriting.output, for_gcc);
}

/* The compiler of this test is the reference. */
#define AS_IN_C(expression)       \
    {                             \
#expression, (expression) \
    }

Test(selectors, constants_have_the_values_of_c)
{
#pragma GCC diagnostic ignored "-Wparentheses"
    static const struct {
        const char *text;
        int64_t value;
    } cases[] = {
        AS_IN_C(1 + 2 * 3 - 8 / 3 % 2),
        AS_IN_C(1 << 4 >> 2 > 3),
        AS_IN_C(6 | 1 ^ 3 & 2),
        AS_IN_C(0 || 2 && !0),
        AS_IN_C(-7 / 2 + ~5 + +010),
        AS_IN_C(0x90a >= 2314 != 3 <= 2),
        AS_IN_C(0 ? 1 : 2 ? 3 : 4),
        AS_IN_C(10 - 3 - 2 == 5LL),
        AS_IN_C(sizeof(unsigned short)),
        AS_IN_C(sizeof(const char *)),
        {"0 && 1 / 0", 0},
        {"1'000 + 0b11 + true", 1004},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct parser parser = {.arena = &test_arena};
        parser_start(&parser, cases[i].text);
        cr_expect_eq(constants_evaluate(NULL, &parser), cases[i].value, "%s", cases[i].text);
        cr_expect(!parser.problem && parser_at_end(&parser), "%s", cases[i].text);
    }
}
