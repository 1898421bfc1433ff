/* Device types and architectures, by the names that users write. */
#pragma once

#include "base/arena.h"

/* The values are those of the ACCD_VENDOR_* macros that device source sees. */
enum vendor { VENDOR_NONE, VENDOR_NVIDIA, VENDOR_AMD, VENDOR_HOST };

struct target {
    enum vendor vendor;
    const char *arch;      /* as the compiler takes it: sm_90a, gfx90a:xnack-, host */
    const char *processor; /* without AMD's feature list: sm_90a, gfx90a */
    const char *family;    /* also without NVIDIA's suffix: sm_90, gfx90a */
    unsigned number;       /* ACCD_DEVICE_ARCH */
};

/* Both ignore letter case and surrounding space. */
bool target_parse(struct arena *arena, const char *arch, struct target *ret);
enum vendor vendor_parse(struct arena *arena, const char *device_type);

/* The OpenACC device type: nvidia, radeon or host. */
const char *vendor_name(enum vendor vendor);
