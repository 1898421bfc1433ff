#include "bench/stores.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/files.h"
#include "bench/shell.h"

enum { FIRST_PORT = 11000, PORTS_FOR_EACH_RUN = 8, PORT_RANGES = 500, POLL_MS = 200 };

const char *store_title(enum store_kind kind)
{
    static const char *const titles[] = {"folder", "nginx", "SeaweedFS"};
    return titles[kind];
}

static pid_t serve(struct arena *arena, const char *kind, int port)
{
    const pid_t server = fork();
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execl(SOURCE_FOLDER "/scripts/serve-store", "serve-store", kind, path_absolute(arena, kind),
              arena_printf(arena, "%d", port), NULL);
        _exit(EXIT_FAILURE);
    }
    while (server > 0 && !command_succeeds(ACCDCTL " remote check | grep -q 'writing *ok'")) {
        if (waitpid(server, NULL, WNOHANG) != 0)
            return -1;
        usleep(POLL_MS * 1000);
    }
    return server;
}

pid_t store_start(struct arena *arena, enum store_kind kind)
{
    const int port = FIRST_PORT + getpid() % PORT_RANGES * PORTS_FOR_EACH_RUN + (int)kind;
    const char *url = arena_printf(arena, "http://127.0.0.1:%d", port);
    const char *const remotes[] = {path_absolute(arena, "shared"),
                                   arena_printf(arena, "%s/accd", url),
                                   arena_printf(arena, "s3://kernels|endpoint=%s", url)};
    file_write("key", "the benchmark's key", strlen("the benchmark's key"));
    setenv("ACCD_REMOTE_KEY_FILE", path_absolute(arena, "key"), 1);
    setenv("ACCD_REMOTE", remotes[kind], 1);
    setenv("AWS_ACCESS_KEY_ID", "test-id", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "test-secret", 1);
    unsetenv("AWS_SESSION_TOKEN");
    setenv("no_proxy", "127.0.0.1", 1);
    return kind == STORE_FOLDER ? 0 : serve(arena, kind == STORE_S3 ? "s3" : "nginx", port);
}

void store_stop(pid_t server)
{
    unsetenv("ACCD_REMOTE");
    if (server > 0 && kill(server, SIGTERM) == 0)
        waitpid(server, NULL, 0);
}
