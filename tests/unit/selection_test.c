/* The choice among device_type groups, against a plain reading of the specification. */
#include <criterion/criterion.h>

#include "base/text.h"
#include "directives/selection.h"
#include "tests/support/random.h"

static const char *const types[] = {"nvidia", "radeon", "sm_90", "sm_90a", "sm_80", "gfx90a", "*"};

/* Each device's names, most specific first. */
static const char *const devices[][5] = {
    {"sm_90a", "sm_90", "nvidia", "*"}, {"sm_90", "nvidia", "*"},
    {"sm_75", "nvidia", "*"},           {"gfx90a:xnack-", "gfx90a", "radeon", "*"},
    {"gfx1100", "radeon", "*"},
};

struct model {
    const char *text;
    const char *default_target;
    bool is_named[COUNT_OF(types)];
    const char *target[COUNT_OF(types)];
};

static const char *maybe_bind(struct random *random, struct text *text, size_t number)
{
    if (random_below(random, 3) == 0)
        return NULL;
    const char *target = arena_printf(text->arena, "t%zu", number);
    text_printf(text, " bind(%s)", target);
    return target;
}

static struct model random_directive(struct arena *arena, struct random *random)
{
    struct text text = {.arena = arena};
    struct model model = {0};
    text_puts(&text, "seq");
    model.default_target = maybe_bind(random, &text, 0);
    for (size_t group = 1; group <= 4; group++) {
        const size_t first = random_below(random, COUNT_OF(types));
        const size_t second = random_below(random, COUNT_OF(types) - 1);
        if (model.is_named[first])
            continue;
        const bool is_list = first != second && !model.is_named[second] && *types[first] != '*';
        text_printf(&text, " %s(%s%s%s)", group % 2 ? "dtype" : "device_type", types[first],
                    is_list ? ", " : "", is_list ? types[second] : "");
        const size_t other = is_list ? second : first;
        model.is_named[first] = model.is_named[other] = true;
        model.target[first] = model.target[other] = maybe_bind(random, &text, group);
    }
    model.text = text.data;
    return model;
}

static const char *expected_target(const struct model *model, const char *const *names)
{
    for (; *names; names++)
        for (size_t i = 0; i < COUNT_OF(types); i++)
            if (model->is_named[i] && equals(types[i], *names))
                return model->target[i] ? model->target[i] : model->default_target;
    return model->default_target;
}

Test(selection, only_the_most_specific_group_applies_in_any_order)
{
    struct random random = {{3}};
    for (int round = 0; round < 3000; round++) {
        AUTO_ARENA struct arena arena = {0};
        const struct model model = random_directive(&arena, &random);
        const char *const *names = PICK(&random, devices);
        struct routine_directive directive;
        struct target device;
        struct selection selection;
        cr_assert(!clauses_parse_routine(&arena, model.text, &directive) &&
                      target_parse(&arena, names[0], &device) &&
                      !selection_for(&arena, &directive, &device, &selection),
                  "%s", model.text);
        const char *expected = expected_target(&model, names);
        cr_assert_str_eq(selection.bind.name ? selection.bind.name : "", expected ? expected : "",
                         "%s on %s", model.text, names[0]);
    }
}
