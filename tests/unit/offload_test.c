/* The text that accd-cc reads, under seeded changes that should make no difference. */
#include "gcc/fortran_scopes.h"
#include "gcc/ptx.h"
#include "gcc/record.h"
#include "tests/support/random.h"
#include "tests/support/sandbox.h"

static void release(void)
{
    arena_release(&test_arena);
}

TestSuite(offload_text, .fini = release);

enum { ROUNDS = 300 };

/* Each statement with the scope that it is in. */
static const char *const outline[][2] = {
    {"module functions", "functions"},
    {"type t", "functions"},
    {"contains", "functions"},
    {"end type", "functions"},
    {"real functional(10)", "functions"},
    {"interface operator(+)", ""},
    {"pure real(kind(1d0)) function plus(a, b) result(c) bind(C, name='end;!')", "plus"},
    {"!$acc routine seq", "plus"},
    {"end", "plus"},
    {"end interface operator(+)", ""},
    {"contains", "functions"},
    {"recursive subroutine outer", "outer"},
    {"endsubroutine = 1", "outer"},
    {"interface_check: if (a) then", "outer"},
    {"end if interface_check", "outer"},
    {"contains", "outer"},
    {"character*(8) function inner()", "inner"},
    {"!$acc routine bind(\"a&b\")", "inner"},
    {"end function inner", "inner"},
    {"end subroutine", "outer"},
    {"end module", "functions"},
    {"x = 1", "MAIN__"},
    {"end", "MAIN__"}};

static void add_broken_up(struct text *source, const char *statement, bool is_fixed_form,
                          struct random *seed)
{
    const bool is_directive = *statement == '!';
    const char *start = is_directive ? "!$acc" : "     ";
    const char *rest = statement + (is_directive ? strlen("!$acc ") : 0);
    for (char mark = ' '; *rest; mark = '&') {
        const int length = (int)strnlen(rest, 1 + random_below(seed, 40));
        if (random_below(seed, 4) == 0)
            text_puts(source, is_fixed_form ? "C end\n\n" : "  ! end &\n\n");
        text_printf(source, "%s%c%.*s%s\n", start, mark, length, rest,
                    rest[length] && !is_fixed_form ? "&" : "");
        rest += length;
    }
}

Test(offload_text, fortran_is_the_same_wherever_its_lines_break)
{
    for (int round = 1; round <= ROUNDS; round++) {
        struct random seed = {{(unsigned short)round}};
        struct fortran_text text = {&test_arena, round % 2, 72};
        struct text source = {.arena = &test_arena};
        for (size_t i = 0; i < COUNT_OF(outline); i++)
            add_broken_up(&source, outline[i][0], text.is_fixed_form, &seed);
        fortran_text_read(&text, source.data, "a.f");
        cr_assert_eq(text.statements.count, COUNT_OF(outline), "in\n%s", source.data);
        const struct fortran_scopes scopes = fortran_scopes_find(&text);
        for (size_t i = 0; i < COUNT_OF(outline); i++) {
            const struct fortran_statement *statement = &text.statements.items[i];
            cr_assert_str_eq(
                format("%s%s", statement->is_directive ? "!$acc " : "", statement->text),
                outline[i][0]);
            cr_assert_str_eq(scopes.of_statement[i]->name, outline[i][1], "for %s", outline[i][0]);
        }
        cr_assert(ends_with(fortran_text_write(&text), source.data));
    }
}

Test(offload_text, a_record_comes_back_from_ptx_comments)
{
    for (int round = 1; round <= ROUNDS; round++) {
        struct random seed = {{(unsigned short)round}};
        struct text bytes = {.arena = &test_arena};
        for (size_t left = 1 + random_below(&seed, 3000); left > 0; left--)
            text_add(&bytes, &(char){(char)random_below(&seed, 256)}, 1);
        Offload__File file = OFFLOAD__FILE__INIT;
        file.text = blob_of(bytes.data, bytes.length);
        Offload__Record record = OFFLOAD__RECORD__INIT;
        record.sources = (Offload__File *[]){&file};
        record.n_sources = 1;
        const Offload__Record *read = record_from_comments(
            &test_arena, format("{\n%sret;\n}", record_comments(&test_arena, &record)));
        cr_assert(read && read->n_sources == 1 && blob_equals(read->sources[0]->text, file.text));
    }
}

static const char ptx[] = ".version 6.0\n.target sm_30\n.address_size 64\n.file 1 \"a;{.c\"\n// "
                          "BEGIN GLOBAL FUNCTION DECL: sqrt\n"
                          ".extern .func (.param .f32 %value_out) sqrt (.param.f32 %in_ar0, .param "
                          ".u64 %in_ar1);\n//:FUNC_MAP \"k\"\n"
                          ".visible .global .align 8 .u64 table[2] = {sqrt, exit};\n"
                          ".entry k$0 ()\n{\n{\nsqrt.rn.f32 %r1,%r2; // min }\ncall "
                          "(%value_in),sqrt,(%out_arg1);\n}\nbra $L1;\ncall exit;\nexit;\n}\n";

Test(offload_text, ptx_has_items_and_symbols)
{
    struct ptx_module module = ptx_parse(&test_arena, ptx);
    struct ptx_item *items = module.items.items;
    cr_assert_eq(module.items.count, 4);
    cr_expect(items[1].is_extern && items[2].kind == PTX_VARIABLE && items[3].kind == PTX_KERNEL &&
              equals(items[3].name, "k$0"));
    const struct ptx_prototype prototype = ptx_prototype(&test_arena, &items[1]);
    cr_expect_str_eq(ptx_prototype_text(&test_arena, &prototype), "f32(f32, u64)");
    string_list symbols = {0};
    struct lexer lexer = lexer_start(&test_arena, items[2].start, "");
    for (struct token token; (token = ptx_next_symbol(&lexer)).kind != TOKEN_END;)
        PUSH(&test_arena, symbols, token_text(&test_arena, &token));
    cr_expect_str_eq(string_join(&test_arena, &symbols, " "), "table sqrt exit k$0 sqrt $L1 exit");
    items[1].replacement = "";
    expect_contains(ptx_write(&module), "\"a;{.c\"\n\n//:FUNC_MAP");
}

Test(offload_text, damaged_ptx_is_written_back_as_it_was)
{
    for (int round = 1; round <= ROUNDS; round++) {
        struct random seed = {{(unsigned short)round}};
        char *damaged = arena_copy(&test_arena, ptx, 1 + random_below(&seed, sizeof ptx - 1));
        damaged[random_below(&seed, strlen(damaged))] = "{}();.\"/\n"[random_below(&seed, 9)];
        const struct ptx_module module = ptx_parse(&test_arena, damaged);
        FOR_EACH(item, module.items) {
            ptx_prototype(&test_arena, item);
            item->replacement =
                arena_copy(&test_arena, item->marker, (size_t)(item->end - item->marker));
        }
        cr_assert_str_eq(format("%s%s", module.preamble, ptx_write(&module)), damaged);
    }
}
