#include "bench/inputs.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>

#include "base/files.h"

enum {
    /* A CuPy elementwise kernel reads this many headers, and seeks each in several folders. */
    DISK_HEADERS = 70,
    INCLUDE_FOLDERS = 4,
    TEMPLATES_IN_A_HEADER = 24,
    /* What Jitify2 passes for a kernel that uses CUB. */
    MEMORY_HEADERS = 750,
    MEMORY_HEADER_SIZE = 11 * 1024,
    STEPS_IN_A_MODULE = 100,
    /* Both accd and ccache check a file by content until it is a little older. */
    SETTLE_MS = 2100,
};

#define SAXPY                                                                           \
    "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y)\n{\n" \
    "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"                        \
    "    if (i < n)\n        y[i] += a * x[i] + @;\n}\n"

#define CUB_INCLUDES \
    "#include <cub/block/block_radix_sort.cuh>\n#include <cub/block/block_reduce.cuh>\n"

#define SORT_AND_SUM(result)                                                          \
    "extern \"C\" __global__ void sort_and_sum(float *data)\n{\n"                     \
    "    using sort = cub::BlockRadixSort<float, 128, 4>;\n"                          \
    "    using reduce = cub::BlockReduce<float, 128>;\n"                              \
    "    __shared__ sort::TempStorage sorting;\n"                                     \
    "    __shared__ reduce::TempStorage reducing;\n    float keys[4];\n"              \
    "    for (int i = 0; i < 4; i++)\n        keys[i] = data[4 * threadIdx.x + i];\n" \
    "    sort(sorting).Sort(keys);\n"                                                 \
    "    data[threadIdx.x] = " result "(reduce(reducing).Sum(keys[0]) + @);\n}\n"

/* The vendors' compilers ignore the directive, and so do the same work without the binding. */
#define BOUND_ROUTINE                                            \
    "__device__ float fast@(float x) { return x * @.5f + 1; }\n" \
    "#pragma acc routine seq bind(fast@)\n"                      \
    "__device__ float step@(float x) { return x * @.5f + 2; }\n"

/* The driver links for whichever GPU there is, so the target is an old one. */
#define PTX_START ".version 8.0\n.target sm_75\n.address_size 64\n"

void add_numbered(struct text *text, const char *pattern, unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count; i++)
        text_puts(text,
                  string_replace(text->arena, pattern, "@", arena_printf(text->arena, "%u", i)));
}

const char *cuda_home(void)
{
    const char *home = getenv("CUDA_HOME");
    return home ? home : "/usr/local/cuda";
}

/* Each of these adds to the source, and to whatever else the input has. */
typedef void builder(struct input *input, struct text *source, unsigned count);

static void build_bare(struct input *input, struct text *source, unsigned count)
{
    (void)input;
    (void)count;
    text_puts(source, SAXPY);
}

static const char *header_root(struct arena *arena, bool on_network)
{
    return on_network ? arena_printf(arena, "%s/%s", getenv(NETWORK_FOLDER_VARIABLE),
                                     basename(path_resolved(arena, ".")))
                      : path_absolute(arena, "headers");
}

static void build_elementwise(struct input *input, struct text *source, unsigned on_network)
{
    struct arena *arena = source->arena;
    for (int i = 1; i <= INCLUDE_FOLDERS; i++)
        PUSH(arena, input->options,
             arena_printf(arena, "-I%s/include%d", header_root(arena, on_network), i));
    add_numbered(source, "#include <array/part@.h>\n", 0, DISK_HEADERS);
    text_puts(source, "extern \"C\" __global__ void scale(part0::view0<float> x, long n)\n{\n"
                      "    for (long i = blockIdx.x * blockDim.x + threadIdx.x; i < n;\n"
                      "         i += blockDim.x * gridDim.x)\n        x[i] = x[i] * @ + 1;\n}\n");
}

static void write_disk_headers(struct arena *arena, const char *root)
{
    for (int i = 1; i <= INCLUDE_FOLDERS; i++)
        folder_create(arena_printf(arena, "%s/include%d", root, i));
    const char *folder = arena_printf(arena, "%s/include%d/array", root, INCLUDE_FOLDERS);
    folder_create(folder);
    for (int i = 0; i < DISK_HEADERS; i++) {
        struct text text = {.arena = arena};
        text_printf(&text, "#pragma once\nnamespace part%d {\n", i);
        add_numbered(
            &text,
            "template <class T> struct view@ {\n    T *data;\n    long shape[2], step[2];\n"
            "    __device__ T &operator[](long i) const\n    {\n"
            "        return data[i / shape[1] * step[0] + i % shape[1] * step[1] + @];\n"
            "    }\n};\n",
            0, TEMPLATES_IN_A_HEADER);
        text_puts(&text, "}\n");
        if (file_write(arena_printf(arena, "%s/part%d.h", folder, i), text.data, text.length) < 0)
            errx(EXIT_FAILURE, "cannot write headers in %s", folder);
    }
    usleep(SETTLE_MS * 1000);
}

static void include_cub(struct input *input, struct text *source)
{
    struct arena *arena = source->arena;
    PUSH(arena, input->options, arena_printf(arena, "-I%s/include", cuda_home()));
    PUSH(arena, input->options, arena_printf(arena, "-I%s/include/cccl", cuda_home()));
    text_puts(source, CUB_INCLUDES);
}

static void build_cub(struct input *input, struct text *source, unsigned has_new_prefix)
{
    if (has_new_prefix)
        text_puts(source, "#define BEFORE_THE_INCLUDES @\n");
    include_cub(input, source);
    text_puts(source, SORT_AND_SUM(""));
}

static void build_cub_bound(struct input *input, struct text *source, unsigned count)
{
    include_cub(input, source);
    add_numbered(source, BOUND_ROUTINE, 0, count);
    text_puts(source, SORT_AND_SUM("step0"));
}

static void build_in_memory(struct input *input, struct text *source, unsigned count)
{
    struct arena *arena = source->arena;
    for (unsigned i = 0; i < count; i++) {
        struct text header = {.arena = arena};
        text_printf(&header, "inline __device__ int part%u() { return %u; }\n", i, i);
        while (header.length < MEMORY_HEADER_SIZE)
            text_printf(&header, "// A hit costs the same whatever byte %zu of header %u says.\n",
                        header.length, i);
        PUSH(arena, input->part_names, arena_printf(arena, "memory/part%u.h", i));
        PUSH(arena, input->parts, header.data);
    }
    add_numbered(source, "#include <memory/part@.h>\n", 0, count);
    text_puts(source, SAXPY);
}

static void build_bindings(struct input *input, struct text *source, unsigned count)
{
    (void)input;
    add_numbered(source, BOUND_ROUTINE, 0, count);
    text_puts(source, "extern \"C\" __global__ void steps(float *p)\n{\n    *p += @;\n");
    add_numbered(source, "    p[threadIdx.x] = step@(p[threadIdx.x]);\n", 0, count);
    text_puts(source, "}\n");
}

/* A kernel that calls one function in each of the other modules. */
static void build_link(struct input *input, struct text *source, unsigned modules)
{
    struct arena *arena = source->arena;
    for (unsigned i = 1; i < modules; i++) {
        struct text module = {.arena = arena};
        add_numbered(&module,
                     PTX_START ".visible .func (.param .b32 y) step@(.param .b32 x) {\n"
                               ".reg .f32 v;\nld.param.f32 v, [x];\n",
                     i, 1);
        add_numbered(&module, "fma.rn.f32 v, v, v, @.5;\n", 0, STEPS_IN_A_MODULE);
        text_puts(&module, "st.param.f32 [y], v;\nret;\n}\n");
        PUSH(arena, input->part_names, arena_printf(arena, "step%u.ptx", i));
        PUSH(arena, input->parts, module.data);
    }
    text_puts(source, PTX_START);
    add_numbered(source, ".extern .func (.param .b32 y) step@(.param .b32 x);\n", 1, modules - 1);
    text_puts(source, ".visible .entry steps(.param .u64 out) {\n"
                      ".reg .f32 v;\n.reg .u64 p;\nmov.f32 v, @.5;\n");
    add_numbered(source,
                 "{\n.param .b32 x;\n.param .b32 y;\nst.param.f32 [x], v;\n"
                 "call.uni (y), step@, (x);\nld.param.f32 v, [y];\n}\n",
                 1, modules - 1);
    text_puts(source, "ld.param.u64 p, [out];\nst.f32 [p], v;\nret;\n}\n");
}

static const struct recipe {
    const char *title;
    const char *file;
    builder *build;
    unsigned argument;
} recipes[] = {
    [INPUT_BARE] = {"no headers", "bare.cu", build_bare},
    [INPUT_ELEMENTWISE] = {"70 headers", "elementwise.cu", build_elementwise, false},
    [INPUT_ELEMENTWISE_ON_NETWORK] = {"70 headers on a network file system", "network.cu",
                                      build_elementwise, true},
    [INPUT_CUB] = {"CUB", "cub.cu", build_cub, false},
    [INPUT_CUB_NEW_PREFIX] = {"CUB after a new `#define`", "prefix.cu", build_cub, true},
    [INPUT_CUB_BOUND] = {"CUB and 1 binding", "cub_bound.cu", build_cub_bound, 1},
    [INPUT_IN_MEMORY] = {"8 MB of in-memory headers", "memory.cu", build_in_memory, MEMORY_HEADERS},
    [INPUT_ONE_BINDING] = {"1 binding", "one.cu", build_bindings, 1},
    [INPUT_MANY_BINDINGS] = {"500 bindings", "many.cu", build_bindings, 500},
    [INPUT_AMD_BARE] = {"hiprtc, no headers", "bare.hip", build_bare},
    [INPUT_AMD_ONE_BINDING] = {"hiprtc, 1 binding", "one.hip", build_bindings, 1},
    [INPUT_AMD_MANY_BINDINGS] = {"hiprtc, 500 bindings", "many.hip", build_bindings, 500},
    [INPUT_SMALL_LINK] = {"2 PTX modules", "small.ptx", build_link, 2},
    [INPUT_LARGE_LINK] = {"40 PTX modules", "large.ptx", build_link, 40},
};

const char *input_title(enum input_id id)
{
    return recipes[id].title;
}

bool input_is_for_amd(enum input_id id)
{
    return ends_with(recipes[id].file, ".hip");
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static bool has_network_folder(void)
{
    const char *folder = getenv(NETWORK_FOLDER_VARIABLE);
    AUTO_CLOSE const int fd = folder && *folder == '/' ? open(folder, O_PATH | O_CLOEXEC) : -1;
    return fd >= 0 && fd_is_on_network(fd);
}

const char *input_prepare(enum input_id id)
{
    AUTO_ARENA struct arena arena = {0};
    const struct recipe *recipe = &recipes[id];
    if (id == INPUT_ELEMENTWISE_ON_NETWORK && !has_network_folder())
        return "`" NETWORK_FOLDER_VARIABLE "` names no such folder";
    if (recipe->build == build_elementwise && !exists(header_root(&arena, recipe->argument)))
        write_disk_headers(&arena, header_root(&arena, recipe->argument));
    if ((recipe->build == build_cub || recipe->build == build_cub_bound) &&
        !exists(arena_printf(&arena, "%s/include/cccl/cub", cuda_home())) &&
        !exists(arena_printf(&arena, "%s/include/cub", cuda_home())))
        return "`CUDA_HOME` has no CUB";
    return NULL;
}

void inputs_clean_up(void)
{
    AUTO_ARENA struct arena arena = {0};
    if (has_network_folder())
        folder_remove(header_root(&arena, true));
}

struct input input_create(struct arena *arena, enum input_id id)
{
    struct input input = {.file = recipes[id].file,
                          .arch = input_is_for_amd(id) ? "gfx90a" : "sm_90"};
    struct text source = {.arena = arena};
    recipes[id].build(&input, &source, recipes[id].argument);
    input.pattern = source.data;
    return input;
}

const char *input_source(struct arena *arena, const struct input *input, unsigned edition)
{
    struct text source = {.arena = arena};
    add_numbered(&source, input->pattern, edition, 1);
    if (edition >= FIRST_WARNING_EDITION && !ends_with(input->file, ".ptx"))
        text_puts(&source, "__device__ int returns_nothing() {}\n");
    return source.data;
}
