/* accd-inspect, which accdctl becomes: `accd-inspect COMMAND [ARGUMENT...]`. It opens the database
 * itself, so that no long command holds up the daemon. */
#include <argp.h>
#include <locale.h>

#include "cli/output.h"
#include "cli/verbs.h"
#include "inspect/session.h"

const char *argp_program_version = "accdctl " ACCD_VERSION;

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int (*run)(int argc, char **argv);
    } commands[] = {
#define ROW(name, summary) {#name, command_##name},
        INSPECT_VERBS(ROW)
#undef ROW
    };
    argp_err_exit_status = EXIT_USAGE;
    setlocale(LC_CTYPE, "C.UTF-8");
    for (size_t i = 0; i < COUNT_OF(commands) && argc > 1; i++) {
        if (!equals(argv[1], commands[i].name))
            continue;
        argv[1] = formatted("accdctl %s", argv[1]);
        const int status = commands[i].run(argc - 1, argv + 1);
        session_close();
        return output_finish(status);
    }
    output_message("accd: error: this program is for accdctl to run\n");
    return EXIT_USAGE;
}
