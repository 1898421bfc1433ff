#include "tests/soak/processes.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "base/files.h"
#include "protocol/endpoint.h"

pid_t process_of_daemon(void)
{
    AUTO_CLOSE const int fd = endpoint_connect(getenv("ACCD_SOCKET"));
    struct ucred peer = {0};
    if (fd >= 0)
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

static long status_field(pid_t process, const char *label)
{
    AUTO_ARENA struct arena arena = {0};
    struct text status = {.arena = &arena};
    file_read(arena_printf(&arena, "/proc/%d/status", process), SIZE_MAX, &status);
    const char *field = strstr(text_string(&status), label);
    return field ? strtol(field + strlen(label), NULL, 10) : 0;
}

static process_list numbers_in(struct arena *arena, const char *path)
{
    process_list numbers = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            PUSH(arena, numbers, (pid_t)strtol(entry->d_name, NULL, 10));
    if (folder)
        closedir(folder);
    return numbers;
}

process_list process_descendants(struct arena *arena, pid_t ancestor)
{
    process_list descendants = {0};
    const process_list all = numbers_in(arena, "/proc");
    FOR_EACH(process, all) {
        pid_t above = *process;
        do
            above = (pid_t)status_field(above, "\nPPid:");
        while (above > 1 && above != ancestor);
        if (above > 1)
            PUSH(arena, descendants, *process);
    }
    return descendants;
}

struct footprint process_footprint(pid_t process)
{
    AUTO_ARENA struct arena arena = {0};
    return (struct footprint){
        status_field(process, "\nRssAnon:"),
        (long)numbers_in(&arena, arena_printf(&arena, "/proc/%d/fd", process)).count};
}
