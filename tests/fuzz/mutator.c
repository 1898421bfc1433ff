/* Changes to whole words and lines. A source seldom survives libFuzzer's changes to bytes with
 * its brackets and names intact, and then never reaches the later stages. */
#include <ctype.h>
#include <stdlib.h>

#include "tests/fuzz/input.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

enum { PIECE_CAPACITY = 256 };

struct span {
    size_t start, end;
};

static bool is_inside(uint8_t byte, bool of_line)
{
    return of_line ? byte != '\n' && byte != '\0' : isalnum(byte) || byte == '_';
}

/* Never the first byte, which is the mode. */
static struct span pick(const uint8_t *data, size_t size, bool is_line, unsigned *seed)
{
    struct span span = {1 + (size_t)rand_r(seed) % (size - 1)};
    span.end = span.start + 1;
    if (!is_inside(data[span.start], is_line))
        return span;
    while (span.start > 1 && is_inside(data[span.start - 1], is_line))
        span.start--;
    while (span.end < size && is_inside(data[span.end], is_line))
        span.end++;
    span.end += is_line && span.end < size && data[span.end] == '\n';
    return span;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    if (size < 2 || rand_r(&seed) % 3 == 0)
        return LLVMFuzzerMutate(data, size, capacity);
    const bool is_line = rand_r(&seed) % 4 == 0;
    const struct span from = pick(data, size, is_line, &seed);
    struct span to = pick(data, size, is_line, &seed);
    size_t length = from.end - from.start;
    switch (rand_r(&seed) % 4) {
    case 0: /* removes */
        length = 0;
        break;
    case 1: /* inserts */
        to.end = to.start;
        break;
    default: /* replaces */
        break;
    }
    const size_t new_size = size - (to.end - to.start) + length;
    if (length > PIECE_CAPACITY || new_size > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    uint8_t piece[PIECE_CAPACITY];
    memcpy(piece, data + from.start, length);
    memmove(data + to.start + length, data + to.end, size - to.end);
    memcpy(data + to.start, piece, length);
    return new_size;
}
