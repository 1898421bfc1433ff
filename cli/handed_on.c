/* The commands that need SQLite, OpenSSL or libcurl, and so are programs of their own. */
#include <errno.h>
#include <stdlib.h>

#include "base/install.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/verbs.h"

static int become(const char *program, const char *verb, char **argv)
{
    AUTO_ARENA struct arena arena = {0};
    string_list arguments = {0};
    PUSH(&arena, arguments, install_path(&arena, program));
    if (verb)
        PUSH(&arena, arguments, verb);
    while (*++argv)
        PUSH(&arena, arguments, *argv);
    execv(arguments.items[0], (char **)arguments.items);
    output_message(arena_printf(&arena, "accd: error: cannot run %s: %s; install accd again\n",
                                arguments.items[0], strerror(errno)));
    return EXIT_FAILURE;
}

int verb_remote(int argc, char **argv)
{
    (void)argc;
    return become(INSTALLED_REMOTE_TOOL, NULL, argv);
}

#define DEFINE(name, summary)                            \
    int verb_##name(int argc, char **argv)               \
    {                                                    \
        (void)argc;                                      \
        return become(INSTALLED_INSPECTOR, #name, argv); \
    }
INSPECT_VERBS(DEFINE)
