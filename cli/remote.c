/* accdctl remote, which is a program of its own so that accdctl need not load OpenSSL. */
#include <err.h>
#include <stdlib.h>

#include "base/install.h"
#include "cli/verbs.h"

int verb_remote(int argc, char **argv)
{
    (void)argc;
    AUTO_ARENA struct arena arena = {0};
    const char *tool = install_path(&arena, INSTALLED_REMOTE_TOOL);
    execv(tool, argv);
    err(EXIT_FAILURE, "cannot run %s", tool);
}
