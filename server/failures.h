/* Requests that have lately crashed a worker, or run into a limit. */
#pragma once

#include "base/digest.h"

struct failures {
    struct failure {
        struct digest key;
        uint64_t latest_ms;
        unsigned count;
    } items[256];
};

void failures_note(struct failures *failures, const struct digest *key, uint64_t now_ms);
/* Whether it has failed so often that another worker should not be spent on it for now. */
bool failures_bar(const struct failures *failures, const struct digest *key, uint64_t now_ms);
