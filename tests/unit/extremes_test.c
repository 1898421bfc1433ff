/* Odd and very large inputs to the parsers. A cost is measured in memory where it can be, since
 * that does not depend on the machine's load. */
#include <malloc.h>

#include "gcc/c_source.h"
#include "gcc/fortran_dump.h"
#include "gcc/fortran_source.h"
#include "tests/support/sandbox.h"

static void release(void)
{
    arena_release(&test_arena);
}

/* As long as the others: Criterion leaks when a shorter timeout starts beside a longer one. */
TestSuite(extremes, .fini = release, .timeout = 300);

/* Each copy has its number in place of '@', and the next one in place of '~'. */
static const char *repeat(const char *piece, int count)
{
    struct text text = {.arena = &test_arena};
    for (int i = 0; i < count; i++)
        text_puts(&text, string_replace(&test_arena,
                                        string_replace(&test_arena, piece, "@", format("%d", i)),
                                        "~", format("%d", i + 1)));
    return text.data;
}

static void expect_little_memory(void)
{
    const struct mallinfo2 heap = mallinfo2();
    cr_expect_lt(heap.uordblks + heap.hblkhd, 50 << 20);
}

static struct rewriting rewrite_cxx(const char *source)
{
    static struct text log;
    log = (struct text){.arena = &test_arena};
    struct rewriting rewriting = rewriting_start(&log, "k.cpp", source, EVERY_VENDOR);
    c_source_rewrite(&rewriting, false);
    return rewriting;
}

Test(extremes, a_quoted_bracket_in_a_parameter_is_left_to_the_compiler)
{
    cr_expect_not_null(rewrite_cxx("#pragma acc routine seq bind(g)\nvoid f(int a '[');").output);
}

Test(extremes, a_repeated_directive_is_not_compared_with_every_earlier_one)
{
    const struct rewriting rewriting = rewrite_cxx(
        format("void f();\n#pragma acc routine(f) seq\n%s#pragma acc routine(f) seq bind(h)\n",
               repeat("#pragma acc routine(f) seq bind(g)\n", 1000)));
    expect_contains(text_string(rewriting.program.log), "disagrees with the one at k.cpp:3");
    expect_little_memory();
}

Test(extremes, a_source_is_not_read_again_for_each_routine)
{
    const char *filler = repeat("int a@[] = {1, 2, 3, 4, 5, 6, 7, 8};\n", 10000);
    const char *routine = "#pragma acc routine seq bind(g)\nvoid f@() {}\n";
    int64_t costs[2];
    for (int i = 0; i < 2; i++) {
        const char *source = format("%s%s", filler, repeat(routine, i ? 300 : 1));
        const int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        cr_assert_not_null(rewrite_cxx(source).output);
        costs[i] = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
    }
    cr_expect_lt(costs[1], 8 * costs[0]);
}

Test(extremes, a_module_may_bind_thousands_of_interfaces)
{
    const char *text = format("module m\ninterface\n%send interface\nend\n",
                              repeat("subroutine s@(x)\n!$acc routine seq bind(g)\nend\n", 2000));
    struct fortran_source source = {
        rewriting_start(&(struct text){.arena = &test_arena}, "m.f90", text, EVERY_VENDOR),
        {&test_arena},
        12,
        "_",
        "_"};
    fortran_source_rewrite(&source);
    expect_contains(source.probe, "accd_twin_1999(x)");
    expect_little_memory();
}

/* Why CUDA code cannot take an argument of the type `t0`. */
static const char *obstacle_with(const char *types)
{
    const struct fortran_dump dump = fortran_dump_read(
        &test_arena, format("procedure name = s\nsymtree: 's' || symbol: 's'\nFormal arglist: x\n"
                            "symtree: 'x' || symbol: 'x'\ntype spec : (DERIVED t0)\n%s",
                            types));
    Offload__Routine routine = OFFLOAD__ROUTINE__INIT;
    fortran_dump_describe(&test_arena, dump.spaces.items[0], true, &routine);
    return routine.obstacle;
}

#define TYPE(name) "symtree: 'T" name "' || symbol: 't" name "'\nattributes: (DERIVED )\n"

Test(extremes, derived_types_that_double_at_each_step_are_given_up_on)
{
    const char *pair = TYPE("@") "(a (DERIVED t~) ())\n(b (DERIVED t~) ())\n";
    cr_expect_str_empty(obstacle_with(format("%s" TYPE("8") "(a (REAL 4) ())", repeat(pair, 8))));
    expect_contains(obstacle_with(format("%s" TYPE("20") "(a (REAL 4) ())", repeat(pair, 20))),
                    "a type that C does not have");
}

Test(extremes, the_widest_array_bounds_do_not_overflow)
{
    expect_contains(obstacle_with(TYPE("0") "(a (REAL 4) DIMENSION (1 [0] AS_EXPLICIT "
                                            "-9223372036854775807 9223372036854775807 ))"),
                    "a type that C does not have");
}
