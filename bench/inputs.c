#include "bench/inputs.h"

#include <err.h>
#include <stdlib.h>

#include "base/files.h"

enum { MANY_ROUTINES = 500 };

static const char bare[] =
    "extern \"C\" __global__ void saxpy(int n, float a, const float *x, float *y)\n{\n"
    "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    if (i < n)\n        y[i] += a * x[i];\n}\n";

static const char with_cub[] =
    "#include <cub/block/block_radix_sort.cuh>\n#include <cub/block/block_reduce.cuh>\n"
    "extern \"C\" __global__ void sort_and_sum(float *data)\n{\n"
    "    using sort = cub::BlockRadixSort<float, 128, 4>;\n"
    "    using reduce = cub::BlockReduce<float, 128>;\n"
    "    __shared__ sort::TempStorage sorting;\n    __shared__ reduce::TempStorage reducing;\n"
    "    float keys[4];\n    for (int i = 0; i < 4; i++)\n        keys[i] = data[4 * threadIdx.x + "
    "i];\n"
    "    sort(sorting).Sort(keys);\n    data[threadIdx.x] = reduce(reducing).Sum(keys[0]);\n}\n";

/* The vendors' own compilers ignore the directives, and so do the same work without the bindings.
 */
static const char *many_routines(struct arena *arena)
{
    struct text text = {.arena = arena};
    for (int i = 0; i < MANY_ROUTINES; i++)
        text_printf(&text,
                    "__device__ float fast%d(float x) { return x * %d.5f + 1; }\n"
                    "#pragma acc routine seq bind(fast%d)\n"
                    "__device__ float step%d(float x) { return x * %d.5f + 2; }\n",
                    i, i, i, i, i);
    text_puts(&text, "extern \"C\" __global__ void steps(float *p)\n{\n");
    for (int i = 0; i < MANY_ROUTINES; i++)
        text_printf(&text, "    p[threadIdx.x] = step%d(p[threadIdx.x]);\n", i);
    text_puts(&text, "}\n");
    return text.data;
}

static struct input *add(struct arena *arena, input_list *inputs, struct input input)
{
    input.size = strlen(input.text);
    if (file_write(input.file, input.text, input.size) < 0)
        err(EXIT_FAILURE, "cannot write %s", input.file);
    PUSH(arena, *inputs, input);
    return &inputs->items[inputs->count - 1];
}

input_list inputs_create(struct arena *arena, const char *cuda_home)
{
    input_list inputs = {0};
    const char *many = many_routines(arena);
    add(arena, &inputs, (struct input){"no headers", "sm_90", "bare.cu", bare});
    add(arena, &inputs, (struct input){"500 bindings", "sm_90", "many.cu", many});
    if (cuda_home) {
        struct input *input =
            add(arena, &inputs, (struct input){"CUB", "sm_90", "cub.cu", with_cub});
        PUSH(arena, input->options, arena_printf(arena, "-I%s/include", cuda_home));
        PUSH(arena, input->options, arena_printf(arena, "-I%s/include/cccl", cuda_home));
    }
    add(arena, &inputs, (struct input){"no headers", "gfx90a", "bare.hip", bare});
    add(arena, &inputs, (struct input){"500 bindings", "gfx90a", "many.hip", many});
    return inputs;
}

string_list input_options(struct arena *arena, const struct input *input, unsigned edition)
{
    string_list options = {0};
    FOR_EACH(option, input->options)
        PUSH(arena, options, *option);
    if (edition > 0)
        PUSH(arena, options, arena_printf(arena, "-DEDITION=%u", edition));
    return options;
}
