#include "bench/clients.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/files.h"
#include "base/install.h"
#include "bench/pipes.h"

void preload_set(bool is_on)
{
    AUTO_ARENA struct arena arena = {0};
    if (is_on)
        setenv("LD_PRELOAD", install_path(&arena, INSTALLED_PRELOAD), 1);
    else
        unsetenv("LD_PRELOAD");
}

static struct client *spawn(enum way way, enum input_id input)
{
    struct client *client = ARENA_OWNER(struct client);
    int orders[2];
    int answers[2];
    if (pipe2(orders, O_CLOEXEC) < 0 || pipe2(answers, O_CLOEXEC) < 0)
        err(EXIT_FAILURE, "cannot make a pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, orders[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO);
    char *arguments[] = {(char *)install_path(&client->arena, INSTALLED_BENCH_CLIENT),
                         arena_printf(&client->arena, "%d", way),
                         arena_printf(&client->arena, "%d", input), NULL};
    preload_set(way == WAY_PRELOAD);
    if (posix_spawn(&client->pid, arguments[0], &actions, NULL, arguments, environ) != 0)
        errx(EXIT_FAILURE, "cannot start %s", arguments[0]);
    preload_set(false);
    posix_spawn_file_actions_destroy(&actions);
    close(orders[0]);
    close(answers[1]);
    client->orders = orders[1];
    client->answers = answers[0];
    return client;
}

static bool becomes_ready(struct client *client)
{
    return pipe_receive(client->answers, &(char){0}, 1);
}

bool client_can_start(enum way way, enum input_id input)
{
    struct client *client = spawn(way, input);
    const bool is_ready = becomes_ready(client);
    client_stop(client);
    return is_ready;
}

struct client *client_start(enum way way, enum input_id input)
{
    struct client *client = spawn(way, input);
    if (!becomes_ready(client))
        errx(EXIT_FAILURE, "%s: a client did not start", input_title(input));
    return client;
}

void client_stop(struct client *client)
{
    close(client->orders);
    close(client->answers);
    waitpid(client->pid, NULL, 0);
    arena_release_owner(&client->arena);
}

void client_send(struct client *client, struct order order)
{
    fd_write_all(client->orders, &order, sizeof order);
}

void client_collect(struct client *client)
{
    AUTO_ARENA struct arena arena = {0};
    if (!pipe_receive(client->answers, &client->receipt, sizeof client->receipt))
        errx(EXIT_FAILURE, "a client failed");
    int64_t *times = ARENA_NEW(&arena, int64_t, client->receipt.runs);
    if (!pipe_receive(client->answers, times, client->receipt.runs * sizeof *times))
        errx(EXIT_FAILURE, "a client failed");
    for (size_t i = 0; i < client->receipt.runs; i++)
        PUSH(&client->arena, client->times, times[i]);
}

void client_run(struct client *client, struct order order)
{
    client_send(client, order);
    client_collect(client);
}

double client_median_us(struct client *client)
{
    return median_us(client->times.items, client->times.count);
}
