/* Compiles with NVRTC or hiprtc: create, compile, fetch, destroy. */
#include "bench/client/vendor.h"
#include "bench/client/ways.h"

static bool is_nvidia(const struct input *input)
{
    return starts_with(input->arch, "sm_");
}

static bool load(const struct input *input)
{
    return is_nvidia(input) ? vendor_load("ACCD_NVRTC", "libnvrtc.so", "nvrtc")
                            : vendor_load("ACCD_HIPRTC", "libhiprtc.so", "hiprtc");
}

static bool nvrtc_has_cache(void)
{
    int major;
    int minor;
    VENDOR_CALL("Version", (int *, int *), &major, &minor);
    return major > 12 || minor >= 9;
}

static void prepare(struct run *run)
{
    const bool nvidia = is_nvidia(run->input);
    FOR_EACH(option, run->input->options)
        PUSH(run->arena, run->arguments, *option);
    PUSH(run->arena, run->arguments,
         arena_printf(run->arena, "%s=%s", nvidia ? "-arch" : "--offload-arch", run->input->arch));
    if (run->is_compared)
        PUSH(run->arena, run->arguments, nvidia ? "-frandom-seed=1" : "-cuid=1");
    if (run->way == WAY_PLAIN && nvidia && nvrtc_has_cache())
        PUSH(run->arena, run->arguments, "--no-cache");
}

static void compile(struct run *run)
{
    const struct input *input = run->input;
    void *program;
    VENDOR_CALL("CreateProgram",
                (void **, const char *, const char *, int, const char **, const char **), &program,
                run->source, input->file, (int)input->parts.count, input->parts.items,
                input->part_names.items);
    VENDOR_CALL("CompileProgram", (void *, int, const char **), program, (int)run->arguments.count,
                run->arguments.items);
    if (is_nvidia(input))
        VENDOR_FETCH("CUBIN", program, &run->output);
    else
        VENDOR_FETCH("Code", program, &run->output);
    if (run->is_compared)
        VENDOR_FETCH("ProgramLog", program, &run->log);
    VENDOR_CALL("DestroyProgram", (void **), &program);
}

const struct way_ops rtc_way = {load, prepare, compile};
