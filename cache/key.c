#include "cache/key.h"

struct digest key_for_job(const Wire__Compiler *compiler, blob job)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, "compiler", compiler->identity.data, compiler->identity.len);
    hasher_add(&hasher, "job", job.data, job.len);
    return hasher_finish(&hasher);
}

struct digest key_for_toolchain(blob toolchain, const char *boot, uint64_t mount_namespace)
{
    struct hasher hasher = hasher_start();
    hasher_add(&hasher, "toolchain", toolchain.data, toolchain.len);
    hasher_add_string(&hasher, "boot", boot);
    hasher_add_number(&hasher, "namespace", mount_namespace);
    return hasher_finish(&hasher);
}
