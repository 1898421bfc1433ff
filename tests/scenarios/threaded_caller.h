/* Each thread of threaded-caller compiles so many times, from among so many sources. */
#pragma once

enum { CALLER_THREADS = 8, CALLER_ROUNDS = 50, CALLER_SOURCES = 4 };
