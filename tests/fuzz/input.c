#include "tests/fuzz/input.h"

#include <stdio.h>
#include <stdlib.h>

static void skip(struct input *input, size_t size)
{
    size = size < input->size ? size : input->size;
    input->data += size;
    input->size -= size;
}

uint8_t input_byte(struct input *input)
{
    const uint8_t byte = input->size > 0 ? *input->data : 0;
    skip(input, 1);
    return byte;
}

char *input_text(struct input *input)
{
    char *text = strndup(input->size > 0 ? (const char *)input->data : "", input->size);
    REQUIRE(text);
    PUSH(&input->arena, input->texts, text);
    skip(input, strlen(text) + 1);
    return text;
}

blob input_rest(struct input *input)
{
    const blob rest = {input->size, (uint8_t *)input->data};
    skip(input, rest.len);
    return rest;
}

void input_release(struct input *input)
{
    FOR_EACH(text, input->texts)
        free(*text);
    arena_release(&input->arena);
}

void input_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}
