#include "client/connection.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>

static struct connection *_Atomic idle[16];

struct connection *connection_new(int fd)
{
    struct stat identity;
    struct connection *connection = fstat(fd, &identity) == 0 ? malloc(sizeof *connection) : NULL;
    if (connection)
        *connection = (struct connection){fd, getpid(), identity.st_dev, identity.st_ino};
    else
        close(fd);
    return connection;
}

void connection_remember(struct connection *connection, blob toolchain, blob compiler)
{
    if (compiler.len == 0 || (blob_equals(toolchain, connection->toolchain) &&
                              blob_equals(compiler, connection->compiler)))
        return;
    uint8_t *both = realloc(connection->toolchain.data, toolchain.len + compiler.len);
    if (!both)
        return;
    memcpy(mempcpy(both, toolchain.data, toolchain.len), compiler.data, compiler.len);
    connection->toolchain = (blob){toolchain.len, both};
    connection->compiler = (blob){compiler.len, both + toolchain.len};
}

void connection_close(struct connection *connection)
{
    close_if_open(&connection->fd);
    free(connection->toolchain.data);
    free(connection);
}

struct connection *connection_take_idle(void)
{
    for (size_t i = 0; i < COUNT_OF(idle); i++) {
        struct connection *connection = atomic_exchange(&idle[i], NULL);
        if (!connection)
            continue;
        /* The program may have closed the descriptor, and have its number in use for its own. */
        struct stat now;
        if (fstat(connection->fd, &now) < 0 || now.st_dev != connection->device ||
            now.st_ino != connection->inode)
            connection->fd = -1;
        if (connection->fd >= 0 && connection->owner == getpid())
            return connection;
        connection_close(connection);
    }
    return NULL;
}

void connection_put_idle(struct connection *connection)
{
    /* In a program without standard streams, its stray output must not reach the daemon. */
    for (size_t i = 0; i < COUNT_OF(idle) && connection->fd > STDERR_FILENO; i++) {
        struct connection *empty = NULL;
        if (atomic_compare_exchange_strong(&idle[i], &empty, connection))
            return;
    }
    connection_close(connection);
}
