/* The rules of the routine directive, and the scanner under them. No compiler is involved. */
#include "tests/support/random.h"
#include "tests/variants/lowering.h"

static void release_arena(void)
{
    arena_release(&test_arena);
}

TestSuite(rules, .fini = release_arena);

#define ACC "#pragma acc "

Test(rules, wrong_clauses_are_errors_on_every_target)
{
    static const char *const cases[][2] = {
        {"", "needs one of the clauses"},
        {"bind(g)", "needs one of the clauses"},
        {"seq vector", "exactly one of"},
        {"seq seq", "exactly one of"},
        {"seq device_type(radeon) worker", "both 'seq' and 'worker' apply to radeon"},
        {"device_type(nvidia, host) seq", "applies to radeon"},
        {"dtype(sm_80) bind(g) dtype(*) seq", "applies to sm_80"},
        {"dtype(*) seq dtype(*) gang", "both 'seq' and 'gang'"},
        {"seq bind(g) bind(g)", "more than one 'bind'"},
        {"seq dtype(nvidia) bind(g) dtype(radeon, nvidia) bind(g)",
         "more than one 'bind' clause applies to nvidia"},
        {"seq device_type(nvidia) nohost", "'nohost' may not follow"},
        {"seq device_type(nvidia, host) bind(g)", "may not follow device_type(host)"},
        {"seq device_type(nvida) bind(g)", "unknown device type 'nvida'"},
        {"seq device_type(sm_900) bind(g)", "unknown device type 'sm_900'"},
        {"seq device_type(gfx90aa) bind(g)", "unknown device type 'gfx90aa'"},
        {"seq device_type()", "expected a device type"},
        {"seq device_type(*, nvidia)", "expected ')'"},
        {"seq bind()", "expected the name of a function"},
        {"seq bind(g", "expected ')' at the end"},
        {"seq bind(\"\")", "is not a symbol"},
        {"seq bind(\"g); evil(\")", "is not a symbol"},
        {"seq bind(\"_Zbogus\")", "not the mangled name"},
        {"seq bind(f)", "the target is itself bound"},
        {"seq async", "'async' is not a clause"},
        {"seq,", "expected a clause"},
        {"vector(32)", "takes no argument"},
        {"gang(4)", "'dim:'"},
        {"gang(dim:4)", "1, 2 or 3"},
        {"(g) seq", "no free function 'g' is declared before"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_error_everywhere(
            format("\n" ACC "routine %s\nfloat f(float);\nfloat g(float x) { return x; }\n",
                   cases[i][0]),
            2, cases[i][1]);
}

Test(rules, misplaced_directives_and_calls_are_errors_on_every_target)
{
    static const struct {
        const char *text;
        int line;
        const char *message;
    } cases[] = {
        {ACC "routine seq\nint n(3);", 1, "must be followed by"},
        {ACC "routine seq\nfloat (*p)(float);", 1, "must be followed by"},
        {ACC "routine seq\ntypedef void t(int);", 1, "must be followed by"},
        {ACC "routine seq\nstruct s { void f(); };", 1, "must be followed by"},
        {ACC "routine seq\nvoid f(), g();", 1, "one function"},
        {"void f();\n" ACC "routine seq\n", 2, "must be followed by"},
        {"void f() {\n" ACC "routine seq\nfor (;;) {} }", 2, "must be followed by"},
        {ACC "routine seq\n__global__ void k();", 1, "is a kernel"},
        {"void f(int); void f(float);\n" ACC "routine(f) seq", 2, "is overloaded"},
        {"void f() {}\n" ACC "routine(f) seq", 2, "before its definition at k.cpp:1"},
        {"void f(); void g() { f(); }\n" ACC "routine(f) seq", 2, "before its use at k.cpp:1"},
        {ACC "routine seq\nvoid f();\n" ACC "routine gang\nvoid f() {}", 3,
         "disagrees with the one at k.cpp:1"},
        {ACC "routine seq nohost\nvoid f();\n" ACC "routine(f) seq", 3, "only one has 'nohost'"},
        {ACC "routine seq dtype(radeon) bind(a)\nvoid f();\n" ACC
             "routine seq bind(b)\nvoid f() {}",
         3, "radeon gets bind(a) there"},
        {ACC "routine seq dtype(gfx942) bind(h)\nvoid g() {}\n" ACC
             "routine seq dtype(gfx942) bind(g)\nvoid f();",
         3, "itself bound on gfx942"},
        {ACC "routine seq\nint f() {\nstatic int n; return n++; }", 3, "static variable"},
        {ACC "routine worker\nvoid w();\n" ACC "routine vector\nvoid f() {\nw(); }", 5,
         "vector routine, so it may not call the worker routine 'w'"},
        {ACC "routine gang(dim:2)\nvoid w();\n" ACC "routine gang\nvoid f() {\nw(); }", 5,
         "gang(dim:2) routine"},
        {ACC
         "routine vector\nvoid v();\nvoid helper() {\nv(); }\n__global__ void k() { helper(); }",
         4, "implicitly a seq routine"},
        {ACC "routine seq nohost\nvoid n() {}\n" ACC "routine seq\nvoid f() {\nn(); }", 5,
         "may not call the nohost routine"},
        {ACC "routine seq bind(g)\ntemplate <class T> T f(T);", 1, "it is a template"},
        {ACC "routine gang\nvoid g() {}\n" ACC "routine seq bind(g)\nvoid f();", 3,
         "a seq routine may not call a gang routine"},
        {ACC "routine seq bind(g)\nvoid f(int, ...);", 1, "variable number"},
        {ACC "routine seq bind(g)\nauto f() { return 1; }", 1, "deduced"},
        {"struct s {\n" ACC "routine seq bind(g)\nvoid f(); };", 2, "free functions"},
        {"void f() {\n" ACC "routine seq bind(g)\nauto l = [] {}; }", 2, "free functions"},
        {"void f() {\n" ACC "parallel loop\nfor (;;); }", 2,
         "'#pragma acc parallel' is not supported"},
        {"int n;\n_Pragma(\"acc declare create(n)\")", 2, "'#pragma acc declare' is not supported"},
        {"#pragma ACC routine seq\nvoid f();", 1, "lower case"},
        {ACC "routine seq\nvoid f() {\n" ACC "loop vector\nfor (;;); }", 3,
         "vector loop may not be inside a seq routine"},
        {"void f() {\n" ACC "loop private(t)\nfor (;;); }", 2, "'private' is not supported"},
        {"void f() {\n" ACC "loop seq\nwhile (1); }", 2, "for loop"},
        {ACC "routine seq\nvoid f() {\n(; }", 3, "is not matched"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_error_everywhere(cases[i].text, cases[i].line, cases[i].message);
}

Test(rules, host_code_may_not_call_a_nohost_routine)
{
    const char *text = ACC "routine seq nohost\nvoid n() {}\nvoid f() { n(); }";
    expect_contains(lower_text("host", "k.c", text).log,
                    "k.c:3: error: 'f' has no 'nohost' clause");
    cr_expect(lower_text("sm_90", "k.c", text).succeeded);
}

Test(rules, conforming_programs_are_accepted)
{
    static const char *const cases[] = {
        ACC "routine seq\nvoid f();\n" ACC "routine(f) seq bind(g)\nvoid f() {}\nvoid g() {}",
        ACC "routine gang, dtype(nvidia) gang(dim:(3)), dtype(multicore, default, "
            "acc_device_radeon)\nvoid f();",
        ACC "routine gang\nvoid g();\nvoid host_code() { g(); }\n__global__ void k() { g(); }",
        ACC "routine gang\nvoid g();\n" ACC
            "routine seq\nvoid f(void (*g)(), struct s *p) { g(); p->g(); }",
        ACC "routine gang\nvoid g(int); void g(float);\n" ACC "routine seq\nvoid f() { g(1.f); }",
        "namespace a::b { void f(); }\nusing namespace a;\nvoid g() {\n" ACC
        "routine(b::f) seq\nb::f(); }",
        "extern \"C\"\n" ACC "routine seq\n[[nodiscard]] int (*f(int))(float);",
        ACC "routine vector\ntemplate <class T, int N = (1 > 2)> requires requires(T t) { t; } T "
            "f(T t) { return t; }",
        "struct s { s(); int a, b;\n" ACC
        "routine seq\nint m() const; };\ns::s() : a{1}, b(2) {}\n" ACC
        "routine seq\nint s::m() const { return a; }",
        "bool less = 1 < 2, (more) = 2 > 1; auto l = [](int) { return 0; };\n" ACC
        "routine seq\nfloat (f)(float);",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t j = 0; j < COUNT_OF(architectures); j++) {
            const struct lowered lowered = lower_text(architectures[j], "k.cpp", cases[i]);
            cr_expect(lowered.succeeded, "%s\n%s", cases[i], lowered.log);
            expect_lacks(lowered.text ? lowered.text : "", "acc routine");
        }
    }
}

Test(rules, a_parallel_loop_gets_a_warning)
{
    const struct lowered lowered =
        lower_text("sm_90", "k.c",
                   ACC "routine vector\nvoid f() {\n" ACC
                       "loop vector reduction(+:s)\nfor (;;);\n" ACC "loop seq\nfor (;;); }");
    cr_expect(lowered.succeeded);
    cr_expect_str_eq(
        lowered.log,
        "k.c:3: warning: this loop runs sequentially in each thread that reaches it\n");
}

Test(rules, deep_nesting_is_refused)
{
    struct text text = {.arena = &test_arena};
    for (int i = 0; i < 2 * 100000; i++)
        text_puts(&text, i < 100000 ? "namespace n {" : "}");
    expect_contains(lower_text("sm_90", "k.cpp", text.data).log, "256 deep");
}

/* Two spellings of a type name one function, so the definition's body must go. */
Test(rules, any_spelling_of_a_parameter_finds_the_definition)
{
    static const char *const spellings[][4] = {
        {"unsigned", "unsigned int n", "const int unsigned n", "count"},
        {"long", "long int n", "signed long", "int long const n"},
        {"long long", "long long int n", "long int long", "signed long long n"},
        {"const float *", "float const *p", "const float p[3]", "const triple p"},
        {"float *", "real p[]", "const pointer p", "float *const p"},
        {"s", "struct s v", "const ::s v", "alias v"},
        {"const s &", "s const &r", "const alias &r", "const struct s &"},
        {"int (*)(float)", "int f(float x)", "int (*const f)(real)", "callback f"},

        {"float (*)[4]", "float m[][4]", "float m[2][4]", "real (*m)[4]"},
    };
    struct random random = {{2}};
    for (int round = 0; round < 500; round++) {
        const size_t a = random_below(&random, COUNT_OF(spellings));
        const size_t b = round % 2 ? a : random_below(&random, COUNT_OF(spellings));
        const char *text = format(
            "typedef float triple[3]; typedef unsigned count; using real = float; typedef real "
            "*pointer; struct s { "
            "int a; };\n"
            "typedef struct s alias; typedef int (*callback)(float);  "
            "\n" ACC "routine seq bind(g)\nvoid f(char, %s);\nvoid f(char c, %s) { own_body(); }",
            PICK(&random, spellings[a]), PICK(&random, spellings[b]));
        const struct lowered lowered = lower_text("sm_90", "k.cpp", text);
        cr_assert(lowered.succeeded, "%s", lowered.log);
        cr_assert_eq(strstr(lowered.text, "own_body") == NULL, a == b, "%s", text);
    }
}

static size_t count_lines(const char *text, const char *end)
{
    size_t lines = 0;
    for (; text < end; text++)
        lines += *text == '\n';
    return lines;
}

Test(rules, token_soup_never_crashes_loses_a_directive_or_moves_a_line)
{
    static const char *const pieces[] = {
        "f",
        "g",
        "sinf",
        "float",
        "void",
        "static",
        "typedef",
        "struct",
        "namespace",
        "using",
        "template",
        "operator",
        "extern \"C\"",
        "auto",
        "__global__",
        "__attribute__",
        "try",
        "requires",
        "<",
        ">",
        "::",
        ";",
        ";",
        ",",
        "=",
        "*",
        ":",
        "->",
        "...",
        "1",
        "'a'",
        "R\"(\n)\"",
        "/*\n*/",
        "\n",
        "float f(float x)",
        "float g(float x) { return f(x); }",
        "\n#define M 1\n",
        "\n#pragma acc routine seq\n",
        "\n#pragma acc routine(f) vector nohost\n",
        "_Pragma(\"acc routine seq bind(g)\")",
        "\n#pragma acc loop\n",
    };
    static const char *const brackets[] = {"()", "{}", "[]"};
    struct random random = {{1}};
    int accepted = 0;
    for (int round = 0; round < 30000; round++) {
        struct text text = {.arena = &test_arena};
        char open[8];
        size_t depth = 0;
        for (size_t left = random_below(&random, 24); left > 0 || depth > 0; left -= left > 0) {
            const size_t move = random_below(&random, 6);
            const char *pair = PICK(&random, brackets);
            if (depth > 0 && (left == 0 || move == 0)) {
                text_add(&text, &open[--depth], 1);
            } else if (move == 1 && depth < sizeof open) {
                text_add(&text, pair, 1);
                open[depth++] = pair[1];
            } else {
                text_printf(&text, " %s ", PICK(&random, pieces));
            }
        }
        text_puts(&text, "; int last_line;");
        const struct lowered lowered =
            lower_text(PICK(&random, architectures), round % 2 ? "k.c" : "k.cpp", text.data);
        const char *last = lowered.succeeded ? strstr(lowered.text, "last_line") : NULL;
        if (!lowered.succeeded)
            cr_assert(strstr(lowered.log, ": error: "), "%s", text.data);
        else if (strstr(lowered.text, "acc routine") || strstr(lowered.text, "acc loop"))
            cr_assert_fail("a directive is left in:\n%s", text.data);
        else if (last && round % 2 == 0 && starts_with(lowered.text, " ") &&
                 count_lines(lowered.text, last) != count_lines(text.data, text.data + text.length))
            cr_assert_fail("a line has moved in:\n%s", text.data);
        accepted += lowered.succeeded;
        arena_release(&test_arena);
    }
    cr_expect_gt(accepted, 3000);
}
