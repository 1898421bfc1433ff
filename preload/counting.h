/* Counts what the daemon cannot know: calls that run in place, and those of one command. */
#pragma once

#include "cache/counters.h"
#include "protocol/message.h"

void counting_add_bypass(enum counter reason);
/* The same, where `accdctl why` can be told the program's name and what is at fault. */
void counting_add_named_bypass(enum counter reason, const char *name, const char *subject);
/* For `accdctl run --summary`. The daemon has counted the reply itself. */
void counting_add_reply(const Wire__Reply *reply, bool was_used);
