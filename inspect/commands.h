/* accdctl's commands that look into the cache, which it leaves to accd-inspect. */
#pragma once

#define INSPECT_VERBS(X)                                      \
    X(stats, "Show what the cache holds and has saved")       \
    X(why, "Explain the latest misses and bypasses")          \
    X(list, "List entries by use, cost or size")              \
    X(show, "Show an entry, or extract its source or binary") \
    X(prune, "Remove some entries")                           \
    X(clear, "Remove all entries")                            \
    X(verify, "Check the cache for damage")                   \
    X(export, "Write entries to a bundle")                    \
    X(import, "Add a bundle's entries to the cache")          \
    X(prewarm, "Compile recorded requests again, and publish them")

/* Each parses its own arguments and returns the exit status. */
#define DECLARE(name, summary) int command_##name(int argc, char **argv);
INSPECT_VERBS(DECLARE)
#undef DECLARE
