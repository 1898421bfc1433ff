/* Puts accd between libgomp's nvptx plug-in and the driver's linker.
 *
 * A library that is opened late, as through ctypes, cannot stand in front of libc's dlsym. So this
 * changes the pointers that libgomp and its plug-in hold, and those of nobody else. */
#pragma once

/* libgomp looks this up in each plug-in that it has just loaded. */
#define GOMP_FIRST_SYMBOL "GOMP_OFFLOAD_version"

/* May be called at any time before a link, and again. */
void gomp_hook_install(void);
/* What libgomp gets for dlsym. */
void *gomp_hook_dlsym(void *handle, const char *name);
