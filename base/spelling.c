#include "base/spelling.h"

#include <sys/param.h>

enum { LONGEST_WORD = 48, SHORTEST_PART = 3 };

/* Swapping two neighbours counts as one edit. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t edits[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int least = (int)(i + j);
            if (i > 0 && j > 0)
                least = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                            edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a_length][b_length];
}

const char *spelling_nearest(const char *typed, const char *const *words)
{
    const size_t typed_length = strlen(typed);
    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;
    for (; *words && typed_length <= LONGEST_WORD; words++) {
        const size_t length = strnlen(*words, LONGEST_WORD);
        const size_t edits = count_edits(typed, typed_length, *words, length);
        const bool is_part = MIN(length, typed_length) >= SHORTEST_PART &&
                             (strstr(*words, typed) || strstr(typed, *words));
        if (edits < fewest && (is_part || edits <= (MAX(length, typed_length) + 1) / 3)) {
            nearest = *words;
            fewest = edits;
        }
    }
    return nearest;
}
