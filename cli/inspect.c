/* The commands that need the database. */
#include <errno.h>
#include <stdlib.h>

#include "base/install.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/verbs.h"

static int become_inspector(const char *verb, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    string_list arguments = {0};
    PUSH(&arena, arguments, install_path(&arena, INSTALLED_INSPECTOR));
    PUSH(&arena, arguments, verb);
    while (*++argv)
        PUSH(&arena, arguments, *argv);
    execv(arguments.items[0], (char **)arguments.items);
    output_message(arena_printf(&arena, "accd: error: cannot run %s: %s; install accd again\n",
                                arguments.items[0], strerror(errno)));
    return EXIT_FAILURE;
}

#define DEFINE(name, summary)                 \
    int verb_##name(int argc, char **argv)    \
    {                                         \
        (void)argc;                           \
        return become_inspector(#name, argv); \
    }
INSPECT_VERBS(DEFINE)
