/* An unmodified program: makes the vendor calls that a script lists, and prints all that they
 * answer.
 *
 *   vendor-caller LIBRARY PREFIX SCRIPT
 *
 * A line is a function without its prefix, and its arguments. `-` is NULL. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/files.h"

typedef uintptr_t word;
enum { UNTOUCHED = 12345 };

static struct arena arena;
static void *library;
static const char *prefix;
static word handle;

static int call(const char *name, word a, word b, word c, word d, word e, word f)
{
    int (*function)(word, word, word, word, word, word) =
        dlsym(library, arena_printf(&arena, "%s%s", prefix, name));
    const int status = function ? function(a, b, c, d, e, f) : -1;
    printf("%s: %d\n", name, status);
    return status;
}

static struct text read_input(const char *path)
{
    struct text content = {.arena = &arena};
    if (!path)
        return content;
    if (file_read(path, SIZE_MAX, &content) < 0)
        errx(EXIT_FAILURE, "cannot read %s", path);
    text_puts(&content, "");
    return content;
}

static void get_output(const char *function, const char *save_as)
{
    size_t size = UNTOUCHED;
    if (call(arena_printf(&arena, "%sSize", function), handle, (word)&size, 0, 0, 0, 0) != 0)
        return;
    char *data = arena_zeroed(&arena, size + 1);
    call(function, handle, (word)data, 0, 0, 0, 0);
    if (save_as && file_write(save_as, data, size) < 0)
        errx(EXIT_FAILURE, "cannot write %s", save_as);
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 1099511628211u + (uint8_t)data[i] + 1;
    if (ends_with(function, "Log"))
        printf("%s, %s\n", data, size == strlen(data) ? "unterminated" : "terminated");
    else
        printf("%zu bytes, %016llx\n", size, (unsigned long long)hash);
}

static int count_down(void *remaining, void *reserved)
{
    (void)reserved;
    return __atomic_sub_fetch((long *)remaining, 1, __ATOMIC_RELAXED) <= 0;
}

static word number(const char *text)
{
    return (word)strtol(text, NULL, 10);
}

static void perform(const char *name, const char **arguments, size_t count)
{
    static long calls_before_cancelling;
    if (equals(name, "CreateProgram")) { /* name, file, and perhaps a header's name and file */
        const char *header = count > 2 ? read_input(arguments[3]).data : NULL;
        call(name, (word)&handle, (word)read_input(arguments[1]).data, (word)arguments[0],
             count > 2, (word)&header, (word)&arguments[2]);
    } else if (equals(name, "Create")) {
        call(name, (word)&handle, count, (word)arguments, 0, 0, 0);
    } else if (starts_with(name, "Destroy")) {
        call(name, (word)&handle, 0, 0, 0, 0, 0);
        handle = 0;
    } else if (equals(name, "CompileProgram")) {
        call(name, handle, count, (word)arguments, 0, 0, 0);
    } else if (equals(name, "AddData")) {
        const struct text input = read_input(arguments[1]);
        call(name, handle, number(arguments[0]), (word)input.data, input.length, (word)arguments[1],
             0);
    } else if (equals(name, "AddFile")) {
        call(name, handle, number(arguments[0]), (word)arguments[1], 0, 0, 0);
    } else if (equals(name, "SetFlowCallback")) {
        calls_before_cancelling = (long)number(arguments[0]);
        call(name, handle, (word)count_down, (word)&calls_before_cancelling, 0, 0, 0);
    } else if (equals(name, "GetLoweredName")) {
        const char *lowered = "untouched";
        call(name, handle, (word)arguments[0], (word)&lowered, 0, 0, 0);
        puts(lowered ? lowered : "NULL");
    } else if (equals(name, "output")) { /* getter, and perhaps a file to save it in */
        get_output(arguments[0], arguments[1]);
    } else if (equals(name, "size")) {
        size_t size = UNTOUCHED;
        call(arguments[0], handle, (word)&size, 0, 0, 0, 0);
        printf("%zu\n", size);
    } else {
        call(name, handle, (word)arguments[0], 0, 0, 0, 0);
    }
}

int main(int argc, char **argv)
{
    if (argc != 4 || !(library = dlopen(argv[1], RTLD_NOW)))
        errx(EXIT_FAILURE, "%s",
             argc == 4 ? dlerror() : "usage: vendor-caller LIBRARY PREFIX SCRIPT");
    prefix = argv[2];
    setlinebuf(stdout);
    string_list lines = {0};
    string_split(&arena, read_input(argv[3]).data, "\n", &lines);
    FOR_EACH(line, lines) {
        string_list words = {0};
        string_split(&arena, *line, " ", &words);
        FOR_EACH(each, words)
            *each = equals(*each, "-") ? NULL : *each;
        const size_t count = words.count;
        PUSH(&arena, words, NULL);
        PUSH(&arena, words, NULL);
        if (count > 0 && words.items[0])
            perform(words.items[0], words.items + 1, count - 1);
    }
    /* Skips the leak check: the vendors' libraries would fail it. */
    _exit(EXIT_SUCCESS);
}
