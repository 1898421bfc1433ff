/* Answers the driver calls with which libgomp links a program's PTX. */
#pragma once

/* What libgomp should call in place of the driver's function of this name, or NULL. */
void *gomp_link_function(const char *name);
/* Those names. The list ends with NULL. */
extern const char *const gomp_link_names[];
