/* The bindings and device sources that travel from an object to the GPU's link. */
#pragma once

#include "directives/targets.h"
#include "protocol/message.h"
#include "protocol/offload.pb-c.h"

#define RECORD_SECTION ".accd"
/* For the interfaces of Fortran modules. It stays in a shared library, whose users may call them.
 */
#define RECORD_INTERFACE_SECTION ".accd.interfaces"
/* In the name of the function that ties an object's records to its device code. */
#define RECORD_ANCHOR "accd_anchor"
/* What anchors call. Only accd-cc's link removes them, so any other link fails with this name. */
#define RECORD_LINK_GUARD "accd_cc_must_link_this_program"

typedef VECTOR(Offload__Routine *) routine_records;

/* The GPU vendors that GCC offloads to, or else the host. */
struct vendor_set {
    bool has[VENDOR_HOST + 1];
};

#define EVERY_VENDOR ((struct vendor_set){{[VENDOR_NVIDIA] = true, [VENDOR_AMD] = true}})

/* Makes the record of a directive. `selections` has what it comes to on each of `devices`. */
Offload__Routine *record_new(struct arena *arena, const char *name, struct place place,
                             const device_list *devices, const struct selection *selections,
                             struct vendor_set vendors);
Offload__Value *record_new_value(struct arena *arena);
Offload__Record record_of_routines(routine_records routines);

struct target record_device(struct arena *arena, const Offload__Choice *choice);
Offload__Choice *record_choose(struct arena *arena, const Offload__Routine *routine,
                               const struct target *device);
/* Whether it has a target on any, or on every, GPU of the vendors. */
bool record_is_bound_anywhere(struct arena *arena, const Offload__Routine *routine,
                              struct vendor_set vendors);
bool record_is_bound_everywhere(struct arena *arena, const Offload__Routine *routine,
                                struct vendor_set vendors);
struct place record_place(const Offload__Routine *routine);
PRINTF_LIKE(4)
void record_refuse(struct program *program, const Offload__Routine *routine,
                   const Offload__Choice *choice, const char *format, ...);

/* Host assembly that puts the record into an object.  */
const char *record_assembly(struct arena *arena, const Offload__Record *record);
/* PTX comments that hold the record, and the record in such comments or NULL. */
const char *record_comments(struct arena *arena, const Offload__Record *record);
Offload__Record *record_from_comments(struct arena *arena, const char *ptx);
