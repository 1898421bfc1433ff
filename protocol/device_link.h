/* What client and worker agree on for libgomp's device link. */
#pragma once

/* A function that such PTX calls and nothing defines. Only accd's link removes the call, so the
 * driver's fails with this name, and the program never runs unbound. */
#define DEVICE_LINK_GUARD "accd_client_must_be_loaded_to_bind_routines"
/* Gives the worker the major CUDA version of the client's driver. */
#define DEVICE_LINK_DRIVER_VARIABLE "ACCD_CUDA_DRIVER"
