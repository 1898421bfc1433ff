#include "directives/survey.h"

#include "directives/signature.h"
#include "directives/typenames.h"

/* Bitcode has nothing between one symbol and the next, so each ends with this argument. */
#define END_NUMBER "987654321"

static bool can_be_asked(struct function *function)
{
    return !function->is_template && !ends_with(signature_parameters(function), "...)");
}

static bool has_nameable_result(const struct function *function)
{
    return !function->shares_declaration && !signature_has_deduced_result(function);
}

bool survey_enlist(const struct program *program, const string_list *names)
{
    struct function *first = NULL;
    bool has_doubt = false;
    bool has_difference = false;
    FOR_EACH(text, *names) {
        const struct name *name = program_name(program, *text, strlen(*text));
        for (size_t i = 0; name && i < name->functions.count; i++) {
            struct function *function = name->functions.items[i];
            if (!can_be_asked(function))
                continue;
            first = first ? first : function;
            has_doubt |= !signature_is_certain(function);
            has_difference |= function->unit != first->unit ||
                              !equals(signature_parameters(function), signature_parameters(first));
        }
    }
    if (!has_doubt || !has_difference)
        return false;
    FOR_EACH(text, *names) {
        const struct name *name = program_name(program, *text, strlen(*text));
        for (size_t i = 0; name && i < name->functions.count; i++)
            name->functions.items[i]->is_surveyed = can_be_asked(name->functions.items[i]);
    }
    return true;
}

static void ask(const struct function *function, size_t number, bool with_result)
{
    struct unit *unit = function->unit;
    const char *type = typenames_declare(function, function_place(function),
                                         arena_printf(unit->arena, "%zu", number), with_result);
    text_printf(&unit->epilogue,
                "template __attribute__((global)) void __accd_survey<%zu, %s::%s, " END_NUMBER
                ">();\n",
                number, type, with_result ? "shape" : "parameters");
}

/* A function that has been pruned takes no part in the compile. */
static bool is_asked(const struct function *function)
{
    return function->is_surveyed && !function->is_pruned;
}

bool survey_prepare(struct unit *surveyed)
{
    text_puts(&surveyed->epilogue,
              "#ifdef __clang__\n#pragma clang force_cuda_host_device end\n#endif\n"
              "template <int, class, int> __attribute__((global)) void __accd_survey() {}\n");
    bool has_question = false;
    for (size_t i = 0; i < surveyed->functions.count; i++) {
        const struct function *function = surveyed->functions.items[i];
        has_question |= is_asked(function);
        if (is_asked(function))
            ask(function, 2 * i, false);
        if (is_asked(function) && has_nameable_result(function))
            ask(function, 2 * i + 1, true);
        /* A type may depend on the bodies of these. */
        if (!function->body || function->is_pruned || function->is_constexpr ||
            function->is_template || function->is_member || signature_has_deduced_result(function))
            continue;
        unit_drop(surveyed, function->body, function->last);
        surveyed->tokens.items[function->body].spelling = "{ for (;;) continue; }";
    }
    return has_question;
}

static const char *answer(struct arena *arena, const char *output, size_t size, size_t number)
{
    const char *question = arena_printf(arena, "__accd_surveyILi%zuE", number);
    const char *start = memmem(output, size, question, strlen(question));
    if (!start)
        return NULL;
    start += strlen(question);
    const char *end =
        memmem(start, (size_t)(output + size - start), END_NUMBER, strlen(END_NUMBER));
    return end ? arena_copy(arena, start, (size_t)(end - start)) : NULL;
}

bool survey_read(const struct unit *surveyed, const char *output, size_t size, struct unit *unit)
{
    for (size_t i = 0; i < surveyed->functions.count; i++) {
        struct function *function = unit->functions.items[i];
        if (!is_asked(surveyed->functions.items[i]))
            continue;
        function->exact_parameters = answer(unit->arena, output, size, 2 * i);
        function->exact_shape = answer(unit->arena, output, size, 2 * i + 1);
        if (!function->exact_parameters ||
            (has_nameable_result(function) && !function->exact_shape))
            return false;
    }
    return true;
}
