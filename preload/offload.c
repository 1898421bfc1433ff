/* libaccd-offload.so, which programs built by accd-cc load as they start. */
#include "preload/gomp_hook.h"

__attribute__((constructor)) static void start(void)
{
    gomp_hook_install();
}
