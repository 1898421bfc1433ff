/* What a result says about variants, through libaccd and accdctl. */
#include <jansson.h>

#include "client/accd.h"
#include "tests/support/modules.h"

SANDBOX_SUITE(explain);

static const char source[] = "float a(int n) { return 1; }\n"
                             "float b(int n) { return 2; }\n"
                             "#pragma omp declare variant(a) match(device={kind(gpu)})\n"
                             "#pragma omp declare variant(a) match(device={kind(cpu)})\n"
                             "#pragma omp declare variant(a) match(user={condition(score(1): 1)})\n"
                             "#pragma omp declare variant(b) match(device={kind(cpu), isa(host)})\n"
                             "#pragma acc routine seq device_type(nvidia) bind(b)\n"
                             "float f(int n) { return 111.25f; }\n"
                             "#pragma omp begin declare variant match(device={arch(amdgcn)})\n"
                             "float f(int n) { return 333.75f; }\n"
                             "#pragma omp end declare variant\n";

Test(explain, the_library_reports_the_same_on_a_miss_and_a_hit)
{
    static const struct accd_candidate expected[] = {
        {"b", "k.c", 7, "device_type(nvidia) bind(b)", 0, "the host ignores 'bind'"},
        {"a", "k.c", 3, "match(device={kind(gpu)})", 0,
         "kind(gpu) does not match the target's kind(cpu, host)"},
        {"a", "k.c", 4, "match(device={kind(cpu)})", 0,
         "its selector is a strict subset of that of b at k.c:6, so it scores 0"},
        {"a", "k.c", 5, "match(user={condition(score(1): 1)})", 2,
         "its score of 2 is below the 6 of b at k.c:6"},
        {"b", "k.c", 6, "match(device={kind(cpu), isa(host)})", 6, ""},
        {"f", "k.c", 10, "match(device={arch(amdgcn)})", 0, "arch(amdgcn) does not match"},
    };
    accd_request *request = accd_request_new();
    accd_request_add_source(request, "k.c", source, strlen(source));
    accd_request_set_arch(request, "host");
    for (int round = 0; round < 2; round++) {
        accd_result *result = accd_compile(request);
        cr_assert_eq(accd_result_origin(result), round ? ACCD_ORIGIN_HIT : ACCD_ORIGIN_MISS);
        const struct accd_routine *routine = accd_result_routine(result, 0);
        cr_assert_not_null(routine, "%s", accd_result_log(result));
        cr_expect_str_eq(routine->target, "b");
        cr_expect_str_eq(routine->clause, expected[4].clause);
        for (size_t i = 0; i < COUNT_OF(expected); i++) {
            const struct accd_candidate *candidate = accd_result_candidate(result, 0, i);
            cr_assert_not_null(candidate);
            cr_expect_str_eq(candidate->name, expected[i].name);
            cr_expect_str_eq(candidate->file, expected[i].file);
            cr_expect_eq(candidate->line, expected[i].line);
            cr_expect_str_eq(candidate->clause, expected[i].clause);
            cr_expect_eq(candidate->score, expected[i].score);
            expect_contains(candidate->loss, expected[i].loss);
            cr_expect_eq(!*candidate->loss, !*expected[i].loss);
        }
        cr_expect_null(accd_result_candidate(result, 0, COUNT_OF(expected)));
        cr_expect_null(accd_result_candidate(result, 1, 0));
        accd_result_free(result);
    }
    accd_request_free(request);
}

Test(explain, a_bind_is_shown_to_beat_a_variant)
{
    need_compiler("sm_90");
    put_file("k.c", source);
    const char *report = must_run("accdctl compile k.c --arch sm_90 --explain 2>/dev/null");
    expect_contains(report,
                    "f(int) -> b on sm_90\n  chosen: b at k.c:7, device_type(nvidia) bind(b)\n");
    expect_contains(report, "  lost:   a at k.c:3, match(device={kind(gpu)})\n"
                            "          device_type(nvidia) bind(b) takes precedence");
    expect_contains(must_run("accdctl compile k.c --arch sm_90 --explain --bind f=a"),
                    "a later binding of the request replaces it");
}

Test(explain, the_end_of_a_chain_is_reported)
{
    put_file("k.c", "void c(void) {}\n#pragma omp declare variant(c) match(device={kind(cpu)})\n"
                    "void b(void) {}\n#pragma omp declare variant(b) match(device={kind(cpu)})\n"
                    "void a(void) {}\n");
    expect_contains(must_run("accdctl compile k.c --arch host --explain"), "a() -> c on host");
}

Test(explain, json_holds_the_outcome_whatever_it_is)
{
    put_file("caf\xe9.c", source);
    json_t *report =
        json_loads(must_run("accdctl compile caf*.c --arch host --json -o module"), 0, NULL);
    const char *status;
    const char *text;
    json_int_t bytes;
    json_t *candidates;
    cr_assert_eq(json_unpack(report, "{ss sI s[{ss so}]}", "status", &status, "bytes", &bytes,
                             "routines", "target", &text, "candidates", &candidates),
                 0);
    cr_expect_str_eq(status, "ok");
    cr_expect_eq((size_t)bytes, get_file("module").length);
    cr_expect_str_eq(text, "b");
    cr_expect(json_is_true(json_object_get(json_array_get(candidates, 4), "chosen")));
    json_decref(report);

    put_file("bad.c", "#pragma omp end declare variant\n");
    const struct ran ran = run("{ accdctl compile bad.c --arch host --json 2>/dev/null; }");
    cr_expect_eq(ran.status, 1);
    report = json_loads(ran.output, 0, NULL);
    cr_assert_eq(json_unpack(report, "{ss ss}", "status", &status, "log", &text), 0);
    cr_expect_str_eq(status, "compile_error");
    expect_contains(text, "bad.c:1: error");
    json_decref(report);
    cr_expect_eq(run("accdctl compile bad.c --arch host --json -E").status, 2);
}

EVERY_TARGET_TEST(explain, the_lowered_source_is_printed)
{
    put_file("k.c", source);
    const char *text = must_run("accdctl compile k.c --arch %s -E", arch);
    expect_contains(text, "float f(int n)");
    expect_lacks(text, "#pragma omp");
    expect_lacks(text, "111.25f");
    cr_expect_eq(strstr(text, "333.75f") != NULL, starts_with(arch, "gfx"), "%s", text);
    cr_expect_str_eq(origin_of("k.c --arch %s -o module", arch), "miss");
}

Test(explain, the_lowered_source_of_the_host_compiles)
{
    put_file("k.c", format("#include <math.h>\n%sfloat value(void) { return f(0); }", source));
    cr_expect_str_empty(
        must_run("accdctl compile k.c --arch host -E -o k.i && cc -shared -fPIC k.i -o module"));
    cr_expect(yields("host", "module", 2));
}
