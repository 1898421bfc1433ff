/* What accd-cc fills in of accd-start.o, the object that it adds to every link. */
#pragma once

/* The client's path is written over this, in an array of PATH_MAX bytes. */
#define START_PLACEHOLDER "/accd-cc puts the client's path here"
#define START_NOHOST_FUNCTION "accd_nohost_routine_called_on_host"
