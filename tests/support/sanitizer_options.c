/* Linked into every program of a sanitized build. The daemon and its workers have no standard error
 * and no inherited environment, so their reports go to files, which scripts/test looks for. */

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' own hooks */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

const char *__asan_default_options(void)
{
    /* Tests crash the vendors' compilers on purpose, and expect to see the signal. They also
     * truncate files that the daemon has mapped. */
    return "log_path=" REPORT_FOLDER
           "/asan:handle_segv=0:handle_abort=0:handle_sigbus=0:alloc_dealloc_mismatch=0";
}

const char *__ubsan_default_options(void)
{
    return "log_path=" REPORT_FOLDER "/ubsan:print_stacktrace=1";
}

const char *__tsan_default_options(void)
{
    return "log_path=" REPORT_FOLDER "/tsan:handle_segv=0";
}

const char *__tsan_default_suppressions(void)
{
    /* The sanitizer sees what the loader allocates, but not the lock under which it does. */
    return "race:ld-linux\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
