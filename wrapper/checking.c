#include "wrapper/checking.h"

#include "client/device_link.h"
#include "client/direct.h"

/* Those that the clauses name, and one that stands for all others. */
static struct table list_architectures(const struct image *image)
{
    struct arena *arena = image->program.arena;
    struct table named = {.arena = arena};
    FOR_EACH(routine, image->routines) {
        for (size_t i = 0; i < (*routine)->n_choices; i++) {
            const struct target device = record_device(arena, (*routine)->choices[i]);
            if (device.vendor == VENDOR_NVIDIA && device.number > 0)
                table_get(&named, device.family);
        }
    }
    const char *const *other = STRINGS("sm_90", "sm_89", "sm_86", "sm_80", "sm_87");
    while (other[1] && table_has(&named, *other))
        other++;
    table_get(&named, *other);
    return named;
}

static bool has_cuda_target(const struct image *image, const char *arch)
{
    FOR_EACH(routine, image->routines) {
        for (size_t i = 0; i < (*routine)->n_choices; i++) {
            const Offload__Choice *choice = (*routine)->choices[i];
            struct target device;
            target_parse(image->program.arena, arch, &device);
            const bool applies = equals(record_device(image->program.arena, choice).family, arch) ||
                                 record_choose(image->program.arena, *routine, &device) == choice;
            if (applies && *choice->target && !*choice->symbol)
                return true;
        }
    }
    return false;
}

/* A worker of its own, so that a build leaves no daemon behind. Returns whether to go on. */
static bool check(struct image *image, const char *ptx, const char *arch)
{
    struct program *program = &image->program;
    struct call call;
    struct device_link_request link = {arch, .only_checks = true};
    PUSH(program->arena, link.modules, blob_of(ptx, strlen(ptx)));
    Wire__Request request;
    const char *problem = call_begin(&call, program->arena);
    if (problem || (problem = device_link_prepare(&call, &link, &request))) {
        program_error(program, (struct place){"accd-cc", 0}, "%s", problem);
        return false;
    }
    const Wire__Reply *reply = direct_ask(&call, &request, "");
    problem = device_link_read(program->arena, reply, &(blob){0});
    if (reply->no_compiler) {
        program_warning(program, (struct place){"accd-cc", 0},
                        "the bindings to CUDA code are checked only when the program runs: %s",
                        reply->failure);
    } else if (problem && strstr(problem, "invalid value for --gpu-architecture")) {
        program_warning(
            program, (struct place){"accd-cc", 0},
            "the bindings for %s are not checked, since this NVRTC does not know that GPU", arch);
    } else if (problem) {
        text_puts(program->log, problem);
        program->errors++;
    }
    return !reply->no_compiler && program->errors == 0;
}

void checking_run(struct image *image, const char *ptx)
{
    FOR_EACH_ENTRY(arch, list_architectures(image))
    if (has_cuda_target(image, arch->key) && !check(image, ptx, arch->key))
        break;
}
