/* accd: starts the daemon, in the foreground or detached from whoever needed it. */
#include <argp.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>

#include "base/files.h"
#include "base/install.h"
#include "protocol/endpoint.h"
#include "server/server.h"

const char *argp_program_version = "accd " ACCD_VERSION;

enum { OPTION_DETACH = 0x100, OPTION_SOCKET, OPTION_SETTINGS, OPTION_SYSTEM, OPTION_HANDED };

struct arguments {
    bool detach;
    bool list_settings;
    bool is_system;
    const char *socket;
    const char *handed_namespace;
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct arguments *arguments = state->input;
    if (key == OPTION_DETACH)
        arguments->detach = true;
    else if (key == OPTION_SETTINGS)
        arguments->list_settings = true;
    else if (key == OPTION_SYSTEM)
        arguments->is_system = true;
    else if (key == OPTION_HANDED)
        arguments->handed_namespace = value;
    else if (key == OPTION_SOCKET)
        arguments->socket = value;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"detach", OPTION_DETACH, NULL, 0, "Return once the daemon listens", 0},
            {"socket", OPTION_SOCKET, "PATH", 0, "Listen here, whatever the settings say", 0},
            {"settings", OPTION_SETTINGS, NULL, 0, "List the settings and their defaults", 0},
            {"system", OPTION_SYSTEM, NULL, 0, "Serve all users; for accd.service to run", 0},
            {"handed-clients", OPTION_HANDED, "NAMESPACE", OPTION_HIDDEN, NULL, 0},
            {0},
        },
    .parser = parse_option,
    .doc = "The accd compile daemon. Clients start it when they need it.",
};

/* Returns in the daemon only, with a descriptor to close once it listens. The caller's pipes must
 * not stay open: `$(...)` and mpirun would wait for them. */
static int detach(void)
{
    const int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    closefrom(STDERR_FILENO + 1);
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) < 0)
        exit(EXIT_FAILURE);
    const pid_t daemon = fork();
    if (daemon != 0) {
        char verdict = EXIT_FAILURE;
        close(ready[1]);
        _exit(TEMP_FAILURE_RETRY(read(ready[0], &verdict, 1)) == 1 ? verdict : EXIT_FAILURE);
    }
    close(ready[0]);
    setsid();
    return ready[1];
}

static void shed_inheritance(void)
{
    static const int resources[] = {RLIMIT_NOFILE, RLIMIT_NPROC, ENDPOINT_RESOURCES};
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    umask(077);
    /* A working folder would keep its file system from being unmounted. */
    if (chdir("/") < 0)
        err(EXIT_FAILURE, "cannot enter /");
}

static void serve_own_socket(struct arena *arena, struct server *server, bool detaches)
{
    const char *path;
    int r = endpoint_path(arena, &server->settings, &path);
    if (r < 0)
        errx(EXIT_FAILURE, "cannot use the folder of %s: %s", path, strerror(-r));
    server->intake.socket_path = path;
    const int ready_fd = detaches ? detach() : -1;
    shed_inheritance();

    r = server_start(server);
    const bool is_second = r == -EWOULDBLOCK;
    if (ready_fd >= 0) {
        /* To the client, another daemon on its socket is as good as this one. */
        fd_write_all(ready_fd, &(char){r >= 0 || is_second ? EXIT_SUCCESS : EXIT_FAILURE}, 1);
        close(ready_fd);
    }
    if (r < 0)
        errx(EXIT_FAILURE, "cannot listen on %s: %s", path,
             is_second ? "another daemon does" : strerror(-r));
    server_run(server);
}

static void serve_given_socket(struct server *server, enum intake_kind kind, const char *name)
{
    server->intake.kind = kind;
    server->intake.socket_path = name;
    shed_inheritance();
    const int r =
        fcntl(ENDPOINT_SERVICE_FD, F_SETFD, FD_CLOEXEC) < 0 ? -errno : server_start(server);
    if (r < 0)
        errx(EXIT_FAILURE, "cannot use %s: %s", name, strerror(-r));
    server_run(server);
}

int main(int argc, char **argv)
{
    static struct arena arena;
    static struct server server;
    struct arguments arguments = {0};
    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    if (arguments.list_settings)
        return fputs(settings_manual(&arena), stdout) < 0;
    if (arguments.is_system) {
        const char *service = install_path(&arena, INSTALLED_SYSTEM_SERVICE);
        execl(service, service, NULL);
        err(EXIT_FAILURE, "cannot run %s", service);
    }

    const char *problem = settings_load(&server.settings_arena, &server.settings);
    if (problem)
        errx(EXIT_FAILURE, "%s", problem);
    if (arguments.socket)
        server.settings.socket = path_absolute(&arena, arguments.socket);
    /* A daemon that a client starts has that client's variables, which may name its service. */
    server.is_managed = !arguments.detach;
    server.intake.namespace = arguments.handed_namespace
                                  ? strtoull(arguments.handed_namespace, NULL, 10)
                                  : endpoint_own_namespace();
    if (arguments.handed_namespace)
        serve_given_socket(&server, INTAKE_HANDED, "the system service's socket");
    else if (server.is_managed && sd_listen_fds(1) == 1)
        serve_given_socket(&server, INTAKE_ACTIVATED, "systemd's socket");
    else
        serve_own_socket(&arena, &server, arguments.detach);
    return EXIT_SUCCESS;
}
