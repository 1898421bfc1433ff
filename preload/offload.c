/* libaccd-offload.so, which programs built by accd-cc load as they start. */
#include "preload/gomp_hook.h"

/* Not a constructor: libgomp may have been unloaded and loaded again since this library came.
 * Programs that users have built call it by this name. */
void accd_offload_start(void);
void accd_offload_start(void)
{
    gomp_hook_install();
}
