#include "directives/selectors.h"

#include <ctype.h>

#define CPU_FEATURES                                                                          \
    "sse sse2 sse3 ssse3 sse4.1 sse4.2 avx avx2 avx512f avx512bw avx512cd avx512dq avx512vl " \
    "bmi bmi2 f16c fma"

enum { PROPERTY_LIMIT = 64 };
#define SCORE_LIMIT (INT64_C(1) << 60)

static const struct {
    const char *set;
    const char *name;
    const char *known;
    const char *advice;
} traits[] = {
    [TRAIT_KIND] = {"device", "kind", "any host nohost cpu gpu fpga",
                    "gpu, cpu, host, nohost or any"},
    [TRAIT_ARCH] = {"device", "arch",
                    "nvptx64 amdgcn x86 x86_64 arm armeb aarch64 aarch64_be aarch64_32 ppc ppcle "
                    "ppc64 ppc64le riscv64 s390x spir64 spirv64",
                    "nvptx, amdgcn, x86_64, aarch64 or ppc64le"},
    [TRAIT_ISA] = {"device", "isa", CPU_FEATURES,
                   "an architecture such as sm_90 or gfx90a, or an x86 feature such as avx2"},
    [TRAIT_VENDOR] = {"implementation", "vendor",
                      "amd arm bsc cray fujitsu gnu hpe ibm intel llvm nec nvidia pgi ti unknown",
                      "nvidia, amd, llvm or gnu"},
    [TRAIT_CONDITION] = {"user", "condition", "", ""},
};

static bool defines(struct arena *arena, const char *preprocessed, const char *name)
{
    char *macro = string_replace(arena, name, ".", "_");
    for (char *c = macro; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    return strstr(preprocessed, arena_printf(arena, "#define __%s__ ", macro));
}

static struct context host_context(struct arena *arena, const char *preprocessed)
{
    /* Of each trait's rows, the first whose macro is defined counts. */
    static const struct {
        enum trait trait;
        const char *definition;
        const char *properties;
    } signs[] = {
        {TRAIT_ARCH, "#define __x86_64__ ", "x86_64"},
        {TRAIT_ARCH, "#define __aarch64__ ", "aarch64"},
        {TRAIT_ARCH, "#define _CALL_ELF 2", "ppc64le"},
        {TRAIT_ARCH, "#define __riscv_xlen 64", "riscv64"},
        {TRAIT_ARCH, "", "unknown"},
        {TRAIT_VENDOR, "#define __NVCOMPILER ", "nvidia"},
        {TRAIT_VENDOR, "#define __INTEL_LLVM_COMPILER ", "intel llvm"},
        {TRAIT_VENDOR, "#define __clang__ ", "llvm"},
        {TRAIT_VENDOR, "#define __GNUC__ ", "gnu"},
        {TRAIT_VENDOR, "", "unknown"},
    };
    struct context context = {{[TRAIT_KIND] = "cpu host", [TRAIT_CONDITION] = "true"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (!context.properties[signs[i].trait] && strstr(preprocessed, signs[i].definition))
            context.properties[signs[i].trait] = signs[i].properties;
    string_list features = {0};
    string_split(arena, CPU_FEATURES, " ", &features);
    struct text isa = {.arena = arena};
    text_puts(&isa, "host");
    FOR_EACH(feature, features)
        if (defines(arena, preprocessed, *feature))
            text_printf(&isa, " %s", *feature);
    context.properties[TRAIT_ISA] = isa.data;
    return context;
}

struct context selectors_context(struct arena *arena, const struct target *target,
                                 const char *preprocessed)
{
    if (target->vendor == VENDOR_HOST)
        return host_context(arena, preprocessed);
    const bool is_nvidia = target->vendor == VENDOR_NVIDIA;
    const char *longest = is_nvidia ? target->processor : target->arch;
    const char *isa = equals(longest, target->family)
                          ? longest
                          : arena_printf(arena, "%s %s", longest, target->family);
    return (struct context){{"gpu nohost", is_nvidia ? "nvptx64" : "amdgcn", isa,
                             is_nvidia ? "nvidia" : "amd llvm", "true"}};
}

bool selector_has(const struct selector *selector, enum trait trait, const char *name)
{
    FOR_EACH(property, selector->properties)
        if (property->trait == trait && (!name || equals(property->name, name)))
            return true;
    return false;
}

static void add_property(struct arena *arena, struct selector *selector, struct property property)
{
    /* kind(any) counts as no kind at all. */
    if (!equals(property.name, "any") && !selector_has(selector, property.trait, property.name))
        PUSH(arena, selector->properties, property);
}

static void parse_named_property(struct parser *parser, enum trait trait, struct selector *selector)
{
    struct arena *arena = parser->arena;
    if (parser->token.kind != TOKEN_NAME && parser->token.kind != TOKEN_STRING)
        parser_fail_expecting(parser,
                              arena_printf(arena, "a property of '%s'", traits[trait].name));
    const char *written = string_replace(arena, parser_current(parser), "\"", "");
    const char *name = string_normalize(arena, written);
    if (trait == TRAIT_ARCH)
        name = equals(name, "nvptx") ? "nvptx64" : equals(name, "gcn") ? "amdgcn" : name;
    struct target unused;
    if ((!*name || strchr(name, ' ') || !is_one_of(name, traits[trait].known)) &&
        !(trait == TRAIT_ISA && target_parse(arena, name, &unused)))
        parser_fail(parser, "unknown %s '%s'; use %s", traits[trait].name, written,
                    traits[trait].advice);
    if (selector->properties.count == PROPERTY_LIMIT)
        parser_fail(parser, "a selector may have %d properties at most", PROPERTY_LIMIT);
    add_property(arena, selector, (struct property){trait, name, written});
    parser_next(parser);
}

static int64_t parse_constant(struct parser *parser, const struct constants *constants,
                              bool is_truth, struct selector *selector, const char **ret_text)
{
    const struct token first = parser->token;
    const int64_t value = constants_evaluate(constants, parser);
    *ret_text = parser_text_since(parser, first.start);
    const bool is_literal = strlen(*ret_text) == first.length &&
                            (first.kind == TOKEN_NUMBER || token_in(&first, "true false"));
    if (!is_literal)
        PUSH(parser->arena, selector->claims,
             is_truth ? arena_printf(parser->arena, "((%s) ? %d : %d)", *ret_text, !!value, !value)
                      : arena_printf(parser->arena, "((long long)(%s) == %lld)", *ret_text,
                                     (long long)value));
    return value;
}

static void parse_score(struct parser *parser, const struct constants *constants, enum trait trait,
                        struct selector *selector)
{
    if (!parser_peek_is(parser, "(") || !parser_accept(parser, "score"))
        return;
    if (equals(traits[trait].set, "device"))
        parser_fail(parser, "'%s' takes no score; only 'vendor' and 'condition' do",
                    traits[trait].name);
    parser_expect(parser, "(");
    const char *text;
    const int64_t score = parse_constant(parser, constants, false, selector, &text);
    if (score < 0 || score > SCORE_LIMIT)
        parser_fail(parser, "a score may not be negative or above 2^60, as %s is", text);
    selector->scores[trait].is_given = true;
    selector->scores[trait].value = (uint64_t)score;
    parser_expect(parser, ")");
    parser_expect(parser, ":");
}

static enum trait parse_trait_name(struct parser *parser, const char *set)
{
    enum trait trait = TRAIT_KIND;
    while (trait < TRAIT_COUNT && !token_is(&parser->token, traits[trait].name))
        trait++;
    if (parser->token.kind != TOKEN_NAME)
        parser_fail_expecting(parser, "a selector");
    else if (trait == TRAIT_COUNT)
        parser_fail(parser, "the selector '%s' has no meaning here; the '%s' set takes %s",
                    parser_current(parser), set,
                    equals(set, "device") ? "kind, arch and isa"
                    : equals(set, "user") ? "condition"
                                          : "vendor");
    else if (!equals(traits[trait].set, set))
        parser_fail(parser, "'%s' belongs to the '%s' set, not to '%s'", traits[trait].name,
                    traits[trait].set, set);
    parser_next(parser);
    return parser->problem ? TRAIT_KIND : trait;
}

static void parse_traits(struct parser *parser, const struct constants *constants, const char *set,
                         struct selector *selector)
{
    bool is_seen[TRAIT_COUNT] = {0};
    do {
        const enum trait trait = parse_trait_name(parser, set);
        if (is_seen[trait])
            parser_fail(parser, "the selector '%s' is given twice", traits[trait].name);
        is_seen[trait] = true;
        parser_expect(parser, "(");
        parse_score(parser, constants, trait, selector);
        if (trait == TRAIT_CONDITION) {
            const char *text;
            const bool holds = parse_constant(parser, constants, true, selector, &text) != 0;
            add_property(parser->arena, selector,
                         (struct property){trait, holds ? "true" : "false", text});
        } else {
            do
                parse_named_property(parser, trait, selector);
            while (parser_accept(parser, ","));
        }
        parser_expect(parser, ")");
    } while (parser_accept(parser, ","));
}

struct selector selector_parse(struct parser *parser, const struct constants *constants)
{
    struct selector selector = {0};
    const char *start = parser->token.start;
    const char *seen = "";
    do {
        const char *set = parser_current(parser);
        if (parser->token.kind != TOKEN_NAME)
            parser_fail_expecting(parser, "a selector set");
        else if (is_one_of(set, "construct target_device"))
            parser_fail(parser,
                        "the '%s' set has no meaning here: a module is compiled for one device, "
                        "outside any OpenMP construct",
                        set);
        else if (!is_one_of(set, "device implementation user"))
            parser_fail(parser, "unknown selector set '%s'; use device, implementation or user",
                        set);
        else if (is_one_of(set, seen))
            parser_fail(parser, "the '%s' set is given twice", set);
        seen = arena_printf(parser->arena, "%s %s", set, seen);
        parser_next(parser);
        parser_expect(parser, "=");
        parser_expect(parser, "{");
        parse_traits(parser, constants, set, &selector);
        parser_expect(parser, "}");
    } while (parser_accept(parser, ","));
    selector.text = arena_printf(parser->arena, "match(%s)", parser_text_since(parser, start));
    return selector;
}

void selector_inherit(struct arena *arena, struct selector *inner, const struct selector *outer)
{
    FOR_EACH(property, outer->properties)
        add_property(arena, inner, *property);
    for (enum trait trait = TRAIT_KIND; trait < TRAIT_COUNT; trait++)
        if (!inner->scores[trait].is_given)
            inner->scores[trait] = outer->scores[trait];
    inner->text = arena_printf(arena, "%s %s", outer->text, inner->text);
}

const struct property *selector_mismatch(const struct selector *selector,
                                         const struct context *context)
{
    FOR_EACH(property, selector->properties)
        if (!is_one_of(property->name, context->properties[property->trait]))
            return property;
    return NULL;
}

const char *selector_describe_mismatch(struct arena *arena, const struct property *property,
                                       const struct context *context)
{
    const char *trait = traits[property->trait].name;
    if (property->trait == TRAIT_CONDITION)
        return arena_printf(arena, "condition(%s) is false", property->written);
    return arena_printf(arena, "%s(%s) does not match the target's %s(%s)", trait,
                        property->written, trait,
                        string_replace(arena, context->properties[property->trait], " ", ", "));
}

uint64_t selector_score(const struct selector *selector)
{
    uint64_t score = 1;
    /* No construct is in the context, so kind, arch and isa are worth 1, 2 and 4. */
    for (enum trait trait = TRAIT_KIND; trait < TRAIT_COUNT; trait++)
        if (selector_has(selector, trait, NULL))
            score += trait <= TRAIT_ISA ? UINT64_C(1) << trait : selector->scores[trait].value;
    return score;
}

bool selector_is_strict_subset(const struct selector *part, const struct selector *whole)
{
    if (part->properties.count >= whole->properties.count)
        return false;
    /* A score is part of its trait selector, so one with another score is another selector. */
    FOR_EACH(property, part->properties)
        if (!selector_has(whole, property->trait, property->name) ||
            part->scores[property->trait].value != whole->scores[property->trait].value)
            return false;
    return true;
}
