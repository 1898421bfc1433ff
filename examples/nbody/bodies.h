/* What the C program and the CUDA routine share. nbody.F90 has the same types. */
#pragma once

struct body {
    float x, y, z, mass;
};

struct vector {
    float x, y, z;
};

/* Keeps close encounters finite. It is a length, squared. */
#define SOFTENING 1e-3f
