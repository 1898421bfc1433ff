/* A fuzzer's input, taken apart: bytes that choose what to do, then texts that each end in a NUL.
 */
#pragma once

#include "protocol/message.h"

/* Unlike assert, it is never compiled out. */
#define REQUIRE(condition) ((condition) ? (void)0 : input_fail(__FILE__, __LINE__, #condition))
#define AUTO_INPUT __attribute__((cleanup(input_release)))

/* Start one as `{data, size}`. Past its end, it gives zeros and empty texts. */
struct input {
    const uint8_t *data;
    size_t size;
    struct arena arena;
    VECTOR(char *) texts;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

uint8_t input_byte(struct input *input);
/* On the heap by itself, where the sanitizer sees a step off either end. */
char *input_text(struct input *input);
blob input_rest(struct input *input);
void input_release(struct input *input);
_Noreturn void input_fail(const char *file, int line, const char *condition);
