#include "directives/forwarder.h"

#include "directives/builtins.h"
#include "directives/signature.h"
#include "directives/typenames.h"

/* Generated code for one function's type, in one unit. */
struct writer {
    struct arena *arena;
    struct text *out;
    const struct function *function;
    const char *type; /* the name of its __accd::type_of */
    const char *line_marker;
    const char *mark;
};

/* Only the host's compiler gets C as C. */
static bool is_plain_c(const struct unit *unit)
{
    return unit->is_c && unit->is_for_host;
}

const char *forwarder_mark(struct arena *arena, size_t number)
{
    return arena_printf(arena, "/* binding %zu */", number);
}

static struct writer start_writer(const struct binding *binding, const struct function *function,
                                  size_t number, const char *role)
{
    struct arena *arena = function->unit->arena;
    const struct place place = binding->choice.application->place;
    const char *label = arena_printf(arena, "%zu%s", number, role);
    /* In C, `f()` says nothing of the parameters, and `a[*]` is for prototypes alone. */
    const struct function *definition = symbol_definition(function->symbol, function->unit);
    if (is_plain_c(function->unit) && definition && definition->unit == function->unit)
        function = definition;
    return (struct writer){
        .arena = arena,
        .out = &function->unit->epilogue,
        .function = function,
        .type = is_plain_c(function->unit) ? NULL : typenames_declare(function, place, label, true),
        .line_marker = typenames_marker_in(function->unit, place),
        .mark = forwarder_mark(arena, number)};
}

/* `a0, a1` with each one's type in front, as parameters or as casts that pass them on unchanged. */
static void write_arguments(const struct writer *writer, bool as_parameters)
{
    const size_t arity = signature_list_parameters(writer->function).count;
    text_puts(writer->out, "(");
    for (unsigned i = 0; i < arity; i++)
        text_printf(writer->out, "%s%s__accd::parameter<%u, %s::parameters>::type%sa%u%s",
                    i > 0 ? ", " : "", as_parameters ? "" : "static_cast<", i, writer->type,
                    as_parameters ? " __accd_" : " &&>(__accd_", i, as_parameters ? "" : ")");
    text_puts(writer->out, ")");
}

/* Another parameter's bounds may use it, so one that has a name keeps it. NULL if it has none. */
static const char *own_name(const struct unit *unit, const struct parameter *parameter)
{
    const token_index at = parameter->name_place;
    return at < parameter->type_end && unit_is_name(unit, at) ? unit_join(unit, at, at) : NULL;
}

static void write_c_head(const struct writer *writer, const char *specifiers, const char *name)
{
    const struct function *function = writer->function;
    const parameter_list parameters = signature_list_parameters(function);
    text_printf(writer->out, "%s__extension__ %s", writer->line_marker, specifiers);
    token_index copied = function->first;
    FOR_EACH(parameter, parameters) {
        if (own_name(function->unit, parameter))
            continue;
        typenames_write_twin(function, copied, parameter->name_place - 1, name);
        text_printf(writer->out, " __accd_a%td", parameter - parameters.items);
        copied = parameter->name_place;
    }
    typenames_write_twin(function, copied, function->head_last, name);
}

static void write_c_body(const struct writer *writer, const char *target)
{
    const struct function *function = writer->function;
    const parameter_list parameters = signature_list_parameters(function);
    const char *renamed = function->unit->tokens.items[function->name_last].spelling;
    text_printf(writer->out, " {\n%sreturn (%s)(", writer->line_marker, target);
    FOR_EACH(parameter, parameters) {
        const char *name = own_name(function->unit, parameter);
        const ptrdiff_t i = parameter - parameters.items;
        text_printf(writer->out, "%s%s", i > 0 ? ", " : "",
                    name ? name : arena_printf(writer->arena, "__accd_a%td", i));
    }
    text_printf(writer->out,
                "); }\n%s__extension__ _Static_assert(__builtin_types_compatible_p(__typeof__(%s), "
                "__typeof__(%s)), \"the signatures differ %s\");\n",
                writer->line_marker, renamed ? renamed : function->name, target, writer->mark);
}

/* A parameter that keeps its name could hide the target. */
static const char *unhidden(const struct writer *writer, const char *target)
{
    const struct function *function = writer->function;
    if (!is_plain_c(function->unit) ||
        !unit_has(function->unit, function->parameters, function->head_last, target))
        return target;
    const char *alias = arena_printf(writer->arena, "__accd_alias_%zu", writer->out->length);
    text_printf(writer->out, "%sstatic __typeof__(%s) *const %s = %s;\n", writer->line_marker,
                target, alias, target);
    return arena_printf(writer->arena, "*%s", alias);
}

static void write_head(const struct writer *writer, const char *specifiers, const char *name)
{
    if (is_plain_c(writer->function->unit)) {
        write_c_head(writer, specifiers, name);
        return;
    }
    text_printf(writer->out, "%s%s %s::result %s", writer->line_marker, specifiers, writer->type,
                name);
    write_arguments(writer, true);
}

static void write_body(const struct writer *writer, const char *target)
{
    if (is_plain_c(writer->function->unit)) {
        write_c_body(writer, target);
        return;
    }
    text_printf(writer->out, " {\n%sreturn static_cast<%s::plain *>(%s) %s\n%s",
                writer->line_marker, writer->type, target, writer->mark, writer->line_marker);
    write_arguments(writer, false);
    text_puts(writer->out, "; }\n");
}

static void write_assertion(const struct writer *writer, const char *member, const char *type)
{
    text_printf(writer->out,
                "%sstatic_assert(__accd::same<%s::%s, %s>::value, \"the signatures differ\"); %s\n",
                writer->line_marker, writer->type, member, type, writer->mark);
}

static const char *qualified_spelling(const struct program *program,
                                      const struct function *function)
{
    if (is_plain_c(function->unit))
        return builtins_spelling(program, function->unit, function->name);
    return arena_printf(program->arena, "::%s%s", function->scope->full_path,
                        builtins_spelling(program, function->unit, function->name));
}

static const char *relay_specifiers(const struct unit *unit)
{
    return !unit->is_for_host ? "extern \"C\" __attribute__((device))"
           : unit->is_c       ? "__attribute__((visibility(\"hidden\")))"
                              : "extern \"C\" __attribute__((visibility(\"hidden\")))";
}

/* Returns an expression for the target that holds in the routine's own scope. */
static const char *reach_target(struct program *program, const struct writer *writer,
                                const struct binding *binding, size_t number)
{
    const char *relay = arena_printf(program->arena, "__accd_relay_%zu", number);
    const struct unit *unit = binding->declaration->unit;
    if (binding->definition) {
        const struct writer there = start_writer(binding, binding->definition, number, "_target");
        const char *target = unhidden(&there, qualified_spelling(program, binding->definition));
        write_head(&there, relay_specifiers(binding->definition->unit), relay);
        write_body(&there, target);
        write_head(writer, relay_specifiers(unit), relay);
        text_puts(writer->out, ";\n");
        return is_plain_c(unit) ? relay : arena_printf(program->arena, "::%s", relay);
    }
    builtins_declare_device_function(program, binding->declaration->unit,
                                     unqualified(binding->expression));
    const char *target =
        builtins_spelling(program, binding->declaration->unit, binding->expression);
    const struct scope *scope = binding->choice.application->scope;
    if (equals(scope->opening, binding->declaration->scope->opening))
        return target;
    text_printf(writer->out, "%s\n", scope->opening);
    write_head(writer,
               unit->is_for_host ? "static inline"
                                 : "static inline __attribute__((device, always_inline))",
               relay);
    write_body(writer, target);
    text_printf(writer->out, "%s\n", scope->closing);
    return arena_printf(program->arena, "::%s%s", scope->full_path, relay);
}

/* Not if another unit, or a later link, may need its symbol or has one of its own, which must then
 * be an error. NVRTC then ignores `always_inline`, and inlines so small a function of its own
 * accord. */
static bool may_be_inline(const struct program *program, const struct binding *binding)
{
    const struct function *definition = symbol_definition(binding->routine->symbol, NULL);
    if (program->units.count > 1 || program->target.vendor == VENDOR_HOST)
        return binding->declaration->is_internal;
    return !program->is_relocatable || !definition || definition->is_inline ||
           definition->is_internal;
}

void forwarder_add(struct program *program, const struct binding *binding, size_t number)
{
    const struct function *routine = binding->declaration;
    const struct writer writer = start_writer(binding, routine, number, "");
    if (binding->symbol_parameters)
        write_assertion(&writer, "parameters",
                        arena_printf(program->arena, "void %s", binding->symbol_parameters));
    if (binding->exact && binding->exact->unit == routine->unit) {
        const struct writer exact = start_writer(binding, binding->exact, number, "_exact");
        write_assertion(&writer, "plain", arena_printf(program->arena, "%s::plain", exact.type));
    }
    const char *target = unhidden(&writer, reach_target(program, &writer, binding, number));

    text_printf(writer.out, "%s\n", routine->scope->opening);
    const bool is_inline = may_be_inline(program, binding);
    write_head(&writer,
               routine->unit->is_for_host
                   ? (is_inline ? "__inline__" : "")
                   : arena_printf(program->arena, "%s__attribute__((%sdevice, always_inline))",
                                  is_inline ? "inline " : "",
                                  routine->is_marked_host ? "host, " : ""),
               builtins_spelling(program, routine->unit, routine->name));
    text_puts(writer.out, signature_exception_specification(routine));
    write_body(&writer, target);
    text_printf(writer.out, "%s\n", routine->scope->closing);
    FOR_EACH(declaration, binding->routine->symbol->declarations) {
        /* The declarations must not promise anything about a body that is gone. */
        unit_drop_inlining(*declaration);
        unit_drop_body(*declaration);
    }
}
