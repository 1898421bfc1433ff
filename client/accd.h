/* libaccd: device source in, a loadable module out, compiled once and then cached.
 *
 * Every function may be called from any thread, and in a child after fork. Several threads may
 * compile one request or read one result at once, as long as none changes or frees it. The library
 * prints nothing, starts no thread and installs no signal handler. */
#ifndef ACCD_H
#define ACCD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct accd_request accd_request;
typedef struct accd_result accd_result;

enum accd_format {
    ACCD_FORMAT_MODULE, /* a cubin, an AMD code object or a shared object */
    ACCD_FORMAT_PTX,    /* NVIDIA only */
    ACCD_FORMAT_LTO_IR, /* NVIDIA only, from one source */
    ACCD_FORMAT_SOURCE  /* the text that the compiler would get, with the directives applied */
};

enum accd_status {
    ACCD_OK,
    ACCD_COMPILE_ERROR,   /* the source, a directive or a compiler option is wrong */
    ACCD_INVALID_REQUEST, /* the request or a setting is wrong, or a file cannot be read */
    ACCD_NO_COMPILER,     /* the target's compiler is not installed, or does not work */
    ACCD_WORKER_FAILED,   /* the compiler crashed, or passed its time or memory limit */
    ACCD_OUT_OF_MEMORY
};

enum accd_origin {
    ACCD_ORIGIN_NONE, /* nothing was compiled */
    ACCD_ORIGIN_HIT,
    ACCD_ORIGIN_MISS,
    ACCD_ORIGIN_UNCACHED /* compiled but not stored: see accd_result_note */
};

/* What a function with a `routine` directive, a binding or variants came to on the target. Later
 * versions may add members. */
struct accd_routine {
    const char *name;
    const char *file; /* of the directive */
    unsigned line;
    const char *level;     /* "seq", "vector", "worker", "gang", "gang(dim:2)" or "gang(dim:3)" */
    const char *target;    /* what calls reach; "" if that is the routine's own body */
    const char *clause;    /* the clauses that decided, such as `device_type(nvidia) bind(f)` */
    const char *signature; /* such as "float(float, int *)"; "" unless it is a free function */
    int is_left_out;       /* a `nohost` routine, when the target is the host */
};

/* A function that a variant or a `bind` clause offers in a routine's place. Later versions may add
 * members. */
struct accd_candidate {
    const char *name;
    const char *file; /* of the directive, or of the definition in a block */
    unsigned line;
    const char *clause;       /* such as `match(device={kind(gpu)})` or `bind(f)` */
    unsigned long long score; /* 0 for a `bind`, and for a variant that does not match */
    const char *loss;         /* why it is not called; "" for the one that is chosen */
};

/* Building a request cannot fail: accd_compile reports a NULL argument or a lack of memory.
 * Arguments are copied. */
accd_request *accd_request_new(void);
void accd_request_free(accd_request *request);

/* A source whose name ends in ".c" is C, one in ".cl" is OpenCL C, and any other is C++. The name
 * appears in messages, and its folder is searched by #include "...". */
void accd_request_add_source(accd_request *request, const char *name, const char *text,
                             size_t size);
/* The file is read by each accd_compile. */
void accd_request_add_file(accd_request *request, const char *path);
/* A header that #include finds under `name` before any -I folder. */
void accd_request_add_header(accd_request *request, const char *name, const char *text,
                             size_t size);
/* One argument for the target's compiler. */
void accd_request_add_option(accd_request *request, const char *option);
/* Binds a routine as `device_type(device_types) bind(target)` would, and in place of any such
 * clause in the source. A symbol as `target` keeps its quotes. `device_types` may be NULL. */
void accd_request_add_binding(accd_request *request, const char *routine, const char *target,
                              const char *device_types);
/* "sm_90", "gfx90a", "host" and so on. The default is this machine's GPU, or else "host". */
void accd_request_set_arch(accd_request *request, const char *arch);
/* "nvidia", "radeon", "host" or "not_host": which kind of device the default architecture is taken
 * from. The default is $ACC_DEVICE_TYPE. */
void accd_request_set_device_type(accd_request *request, const char *device_type);
void accd_request_set_format(accd_request *request, enum accd_format format);

/* Blocks until there is a result, which is never NULL. Settings are read by the first call. */
accd_result *accd_compile(const accd_request *request);
void accd_result_free(accd_result *result);

/* What these return lasts until accd_result_free. Strings are never NULL. */
enum accd_status accd_result_status(const accd_result *result);
/* For cuModuleLoadData, hipModuleLoadData or, once in a file, dlopen. A NUL follows the bytes.
 * NULL unless the status is ACCD_OK. `size` may be NULL. */
const void *accd_result_module(const accd_result *result, size_t *size);
/* Warnings and errors, or the reason for any other failure. */
const char *accd_result_log(const accd_result *result);
/* NULL once `index` is past the last one. */
const struct accd_routine *accd_result_routine(const accd_result *result, size_t index);
/* The candidates of the routine at `routine`. NULL once either index is past the last one. */
const struct accd_candidate *accd_result_candidate(const accd_result *result, size_t routine,
                                                   size_t index);
const char *accd_result_arch(const accd_result *result);
/* Its name and version. */
const char *accd_result_compiler(const accd_result *result);
enum accd_origin accd_result_origin(const accd_result *result);
/* Why the result was not cached. */
const char *accd_result_note(const accd_result *result);

#ifdef __cplusplus
}
#endif

#endif
