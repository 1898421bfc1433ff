#include "gcc/thunks.h"

#include "directives/builtins.h"
#include "directives/forwarder.h"
#include "directives/typenames.h"
#include "gcc/callee.h"

static const char traits[] =
    "#line 1 \"accd-thunks\"\n"
    "namespace __accd {\n"
    "template <class T> struct kind { typedef T held; enum { pointer = 0, reference = 0 }; };\n"
    "template <class T> struct kind<T *> { typedef T held; enum { pointer = 1, reference = 0 }; "
    "};\n"
    "template <class T> struct kind<T &> { typedef T held; enum { pointer = 0, reference = 1 }; "
    "};\n"
    "template <class T> struct kind<T &&> : kind<T &> {};\n"
    "template <class T> struct bare { typedef T type; };\n"
    "template <class T> struct bare<const T> : bare<T> {};\n"
    "template <class T, size_t N> struct bare<T[N]> : bare<T> {};\n"
    "template <class T, size_t N> struct bare<const T[N]> : bare<T> {};\n"
    "template <class T> constexpr bool is_class = __is_class(T) || __is_union(T);\n"
    "template <class T> constexpr bool is_real = same<T, float>::value || same<T, double>::value;\n"
    "template <int Size, int Align> struct alignas(Align) bytes { unsigned char all[Size]; };\n"

    /* Whether a type T of the target will do for what GCC passes. */
    "template <class T, int Size> constexpr bool sized_as() {\n"
    "    if constexpr (is_class<T>) return sizeof(T) == Size && __is_trivially_copyable(T);\n"
    "    constexpr int held = size<typename kind<T>::held>::value;\n"
    "    return Size == 0 || held == Size || (held == 0 && (kind<T>::pointer || "
    "kind<T>::reference));\n"
    "}\n"
    "template <class T, class S> constexpr bool alike = !is_class<T> && is_real<T> == is_real<S> "
    "&&\n"
    "    size<T>::value == sizeof(S) && int(kind<T>::pointer) == int(kind<S>::pointer);\n"
    "template <bool> struct only_if {};\n"
    "template <> struct only_if<true> { typedef void type; };\n"
    "template <class S> struct scalar {\n"
    "    template <class T, class = typename only_if<alike<T, S>>::type>\n"
    "    __attribute__((device)) operator T() const;\n"
    "};\n"
    /* Braces may be left out, so a class can be made of its scalars, however they are nested. */
    "template <class T, class, class... S> constexpr bool made_of = false;\n"
    "template <class T, class... S>\n"
    "constexpr bool made_of<T, decltype(void(T{scalar<S>()...})), S...> = true;\n"
    "template <class T, int Size, bool Derived, class... S> constexpr bool holds() {\n"
    "    if constexpr (sizeof...(S) == 0) return same<T, void>::value;\n"
    "    else if constexpr (!Derived) return (alike<T, S> && ...);\n"
    "    else if constexpr (is_class<T>) return sized_as<T, Size>() && made_of<T, void, S...>;\n"
    "    else return false;\n"
    "}\n"
    "template <class T, bool ByReference, bool NeedsAddress, int Size, bool Derived, class... S>\n"
    "constexpr bool fits_fortran() {\n"
    "    typedef typename bare<typename kind<T>::held>::type held;\n"
    "    if constexpr (!ByReference || !(kind<T>::pointer || kind<T>::reference))\n"
    "        return !NeedsAddress && holds<typename bare<T>::type, Size, Derived, S...>();\n"
    "    else if constexpr (size<held>::value == 0) return true;\n"
    "    else return holds<held, Size, Derived, S...>();\n"
    "}\n"

    /* GCC may align a class less strictly, so it is copied. */
    "template <class T, int Size, int Align, bool ByReference, class Word>\n"
    "__attribute__((device, always_inline)) inline T take(Word word) {\n"
    "    if constexpr (kind<T>::reference) return static_cast<T>(*(typename kind<T>::held "
    "*)word);\n"
    "    else if constexpr (is_class<T>) {\n"
    "        alignas(T) alignas(Align) bytes<Size, Align> copy = *(bytes<Size, Align> *)word;\n"
    "        return *(T *)&copy;\n"
    "    } else if constexpr (ByReference && !kind<T>::pointer) return *(T *)word;\n"
    "    else return (T)word;\n"
    "}\n"
    "template <class Word, class T> __attribute__((device, always_inline)) inline Word give(T "
    "value) {\n"
    "    if constexpr (kind<T>::reference) return (Word)&value;\n"
    "    else return (Word)value;\n"
    "}\n"
    "template <int Size, int Align, class T>\n"
    "__attribute__((device, always_inline)) inline void store(unsigned long long word, T value) {\n"
    "    alignas(T) alignas(Align) T copy = value;\n"
    "    *(bytes<Size, Align> *)word = *(bytes<Size, Align> *)&copy;\n"
    "}\n"
    "}\n";

struct word {
    const char *ptx_type, *c_type;
    char constraint;
};

static const struct word *word_for(const char *ptx_type)
{
    static const struct word words[] = {{"f32", "float", 'f'},
                                        {"f64", "double", 'd'},
                                        {"u16", "unsigned short", 'h'},
                                        {"u32", "unsigned", 'r'},
                                        {"u64", "unsigned long long", 'l'}};
    const struct word *word = words;
    while (word < &words[COUNT_OF(words) - 1] && !equals(word->ptx_type, ptx_type))
        word++;
    return word;
}

static void write_check(struct text *out, const Offload__Routine *routine, size_t index,
                        const char *type, const char *mark)
{
    const Offload__Value *value = routine->values[index];
    if (routine->is_fortran) {
        text_printf(out, "static_assert(__accd::fits_fortran<%s, %d, %d, %u, %d", type,
                    value->by_reference, value->needs_address, value->size, value->is_derived);
        for (size_t i = 0; i < value->n_scalars; i++)
            text_printf(out, ", %s", value->scalars[i]);
    } else {
        text_printf(out, "static_assert(__accd::sized_as<%s, %u", type, value->size);
    }
    text_printf(out, ">(), \"%s %s\"); ",
                index > 0 ? arena_printf(out->arena, "argument %zu differs", index)
                          : "the results differ",
                mark);
}

static const char *write_call(struct text *out, const struct thunk *thunk, const char *type,
                              const char *target, const char *mark)
{
    struct arena *arena = out->arena;
    const Offload__Routine *routine = thunk->routine;
    const size_t first_word = thunk->prototype.parameters.count >= routine->n_values &&
                              !thunk->prototype.result && routine->values[0]->size > 0;
    string_list arguments = {0};
    write_check(out, routine, 0, arena_printf(arena, "%s::result", type), mark);
    for (size_t i = 1; i < routine->n_values; i++) {
        const Offload__Value *value = routine->values[i];
        const char *parameter =
            arena_printf(arena, "__accd::parameter<%zu, %s::parameters>::type", i - 1, type);
        write_check(out, routine, i, parameter, mark);
        PUSH(arena, arguments,
             arena_printf(arena, "__accd::take<%s, %u, %u, %d>(__accd_word%zu)", parameter,
                          value->size, value->alignment, value->by_reference, first_word + i - 1));
    }
    const char *call = arena_printf(arena, "static_cast<%s::plain *>(%s)(%s)", type, target,
                                    string_join(arena, &arguments, ", "));
    if (first_word)
        return arena_printf(arena, "__accd::store<%u, %u>(__accd_word0, %s)",
                            routine->values[0]->size, routine->values[0]->alignment, call);
    if (!thunk->prototype.result)
        return call;
    const struct word *word = word_for(thunk->prototype.result);
    return arena_printf(arena,
                        "asm volatile(\"mov.%s %%%%" THUNK_OUTPUT
                        ", %%0;\" :: \"%c\"(__accd::give<%s, %s::result>(%s)))",
                        word->ptx_type, word->constraint, word->c_type, type, call);
}

static void write_thunk(struct program *program, const struct thunk *thunk, size_t number,
                        const struct callee *callee)
{
    const struct scope *scope = callee->scope;
    struct arena *arena = program->arena;
    struct text *out = &callee->unit->epilogue;
    const struct place place = record_place(thunk->routine);
    const char *marker = typenames_line_marker(arena, place);
    const char *mark = forwarder_mark(arena, number);
    const char *type = arena_printf(arena, "__accd_type_%zu", number);
    const char *target = callee->function
                             ? arena_printf(arena, "::%s%s", callee->function->scope->full_path,
                                            callee->function->name)
                             : callee->expression;
    if (callee->function) {
        typenames_declare(callee->function, place, arena_printf(arena, "%zu", number), true);
    } else {
        builtins_declare_device_function(program, callee->unit, unqualified(target));
        text_printf(out, "%s%stypedef __accd::type_of<%s> %s; %s%s\n", marker, scope->opening,
                    callee->type, type, scope->closing, mark);
    }
    text_printf(out, "%s%sextern \"C\" __attribute__((global)) void " THUNK_KERNEL "%zu() { ",
                marker, scope->opening, number);
    for (size_t i = 0; i < thunk->prototype.parameters.count; i++) {
        const struct word *word = word_for(thunk->prototype.parameters.items[i]);
        text_printf(out,
                    "%s __accd_word%zu; asm volatile(\"mov.%s %%0, %%%%" THUNK_INPUT
                    "%zu;\" : \"=%c\"(__accd_word%zu)); ",
                    word->c_type, i, word->ptx_type, i, word->constraint, i);
    }
    const char *call =
        write_call(out, thunk, type, builtins_spelling(program, callee->unit, target), mark);
    text_printf(out, "\n%s%s; }%s %s\n", marker, call, scope->closing, mark);
}

/* An internal procedure gets its host's frame as one more word, which a target has no use for. */
static bool has_a_word_for_each(const struct thunk *thunk)
{
    const Offload__Routine *routine = thunk->routine;
    if (routine->n_values == 0)
        return false;
    const size_t needed =
        routine->n_values - 1 + (!thunk->prototype.result && routine->values[0]->size > 0);
    const size_t given = thunk->prototype.parameters.count;
    return given == needed || (given == needed + 1 && routine->is_fortran);
}

static void add_code(struct lowering_extension *extension, struct program *program)
{
    struct thunks *thunks = CONTAINER_OF(extension, struct thunks, extension);
    FOR_EACH(unit, program->units) {
        typenames_add_traits(*unit);
        text_puts(&(*unit)->epilogue, traits);
    }
    for (size_t i = 0; i < thunks->list.count; i++) {
        struct thunk *thunk = &thunks->list.items[i];
        struct callee callee = {0};
        const char *reason = callee_find(program, thunk->routine, thunk->choice, &callee);
        thunk->mismatch = callee.mismatch;
        if (!reason && !has_a_word_for_each(thunk))
            reason = arena_printf(program->arena,
                                  "GCC passes its arguments as %s, which accd cannot hand on",
                                  ptx_prototype_text(program->arena, &thunk->prototype));
        if (reason)
            record_refuse(program, thunk->routine, thunk->choice, "%s", reason);
        else
            write_thunk(program, thunk, i, &callee);
    }
}

struct thunks thunks_start(void)
{
    return (struct thunks){.extension = {add_code}};
}

void thunks_explain_failure(const struct thunks *thunks, struct program *program,
                            const char *compiler_log)
{
    for (size_t i = 0; i < thunks->list.count; i++) {
        const struct thunk *thunk = &thunks->list.items[i];
        if (thunk->mismatch && strstr(compiler_log, forwarder_mark(program->arena, i)))
            record_refuse(program, thunk->routine, thunk->choice, "%s", thunk->mismatch);
    }
}
