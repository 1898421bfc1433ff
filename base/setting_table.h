/* Every setting, once. */
#pragma once

/* X(key, kind, whose, default, meaning). The variable is ACCD_ and the key in capitals. A DAEMON
 * setting is fixed when the daemon starts; a REQUEST setting travels with each request; a SERVICE
 * setting is the system service's. */
#define SETTINGS(X)                                                                               \
    X(socket, PATH, DAEMON, "", "The daemon's socket.")                                           \
    X(cache_dir, PATH, DAEMON, "", "The folder of the cache.")                                    \
    X(max_size, SIZE, DAEMON, "5G", "The cache's size cap; 0 for none.")                          \
    X(precompiled_size, SIZE, DAEMON, "1G", "Precompiled headers per compiler; 0 for none.")      \
    X(workers, COUNT, DAEMON, "0", "Compiles at once; 0 for every core that the job may use.")    \
    X(idle_timeout, DURATION, DAEMON, "5m", "The daemon exits when idle this long; 0 for never.") \
    X(log, PATH, DAEMON, "", "A file to which the daemon appends a line for each request.")       \
    X(remote, URLS, DAEMON, "", "The stores that nodes share.")                                   \
    X(remote_key_file, PATH, DAEMON, "", "The secret that seals what is shared.")                 \
    X(remote_timeout, DURATION, DAEMON, "200ms",                                                  \
      "How long a miss waits for the stores to answer.")                                          \
    X(system_socket, PATH, SERVICE, "/run/accd.socket",                                           \
      "Where clients look for the system service.")                                               \
    X(system_cache_dir, PATH, SERVICE, "/var/cache/accd", "Holds a cache folder for each user.")  \
    X(user_workers, COUNT, SERVICE, "4", "One user's compiles at once.")                          \
    X(user_memory, SIZE, SERVICE, "16G", "The memory that those share equally; 0 for no limit.")  \
    X(disable, FLAG, REQUEST, "no", "Compile without the daemon and the cache.")                  \
    X(time_limit, DURATION, REQUEST, "10m", "The longest that one compile may take; 0 for none.") \
    X(memory_limit, SIZE, REQUEST, "8G", "The most memory that one compile may use; 0 for none.") \
    X(nvrtc, PATH, REQUEST, "", "The NVRTC library, in place of a search.")                       \
    X(hiprtc, PATH, REQUEST, "", "The hiprtc library, in place of a search.")                     \
    X(cc, COMMAND, REQUEST, "cc", "The host's C compiler.")                                       \
    X(cxx, COMMAND, REQUEST, "c++", "The host's C++ compiler.")                                   \
    X(clang, COMMAND, REQUEST, "", "The compiler for OpenCL C, in place of a search.")
