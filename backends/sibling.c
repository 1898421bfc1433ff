#include "backends/sibling.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/files.h"

struct sibling sibling_start(void (*function)(const void *context, void *ret), const void *context,
                             size_t size)
{
    int result[2];
    if (pipe2(result, O_CLOEXEC) < 0)
        return (struct sibling){-1};
    if (fork() == 0) {
        dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
        void *ret = arena_zeroed(&(struct arena){0}, size);
        function(context, ret);
        _exit(fd_write_all(result[1], ret, size) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(result[1]);
    return (struct sibling){result[0]};
}

/* The supervisor reaps the process, which takes milliseconds to end. */
bool sibling_finish(struct sibling sibling, void *ret, size_t size)
{
    AUTO_CLOSE const int fd = sibling.result_fd;
    return TEMP_FAILURE_RETRY(read(fd, ret, size)) == (ssize_t)size;
}
