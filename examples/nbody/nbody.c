/* A star cluster under its own gravity, by direct summation and leapfrog steps.
 *     nbody [BODIES [STEPS]]
 * It fails if the total energy drifts. */
#include <math.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "bodies.h"

#define TIME_STEP 1e-3f
#define DRIFT_LIMIT 1e-3

#ifdef UNBOUND
#pragma acc routine seq
#else
#pragma acc routine seq device_type(nvidia) bind("pull_cuda")
#endif
static struct vector pull(const struct body *bodies, int count, struct body self)
{
    struct vector sum = {0, 0, 0};
    for (int i = 0; i < count; i++) {
        const float x = bodies[i].x - self.x, y = bodies[i].y - self.y, z = bodies[i].z - self.z;
        const float square = x * x + y * y + z * z + SOFTENING;
        const float strength = bodies[i].mass / (square * sqrtf(square));
        sum.x += x * strength;
        sum.y += y * strength;
        sum.z += z * strength;
    }
    return sum;
}

static void kick(const struct body *bodies, struct vector *velocities, int count, float time)
{
#pragma acc parallel loop gang vector vector_length(128) present(bodies[:count], velocities[:count])
    for (int i = 0; i < count; i++) {
        const struct vector acceleration = pull(bodies, count, bodies[i]);
        velocities[i].x += acceleration.x * time;
        velocities[i].y += acceleration.y * time;
        velocities[i].z += acceleration.z * time;
    }
}

static void drift(struct body *bodies, const struct vector *velocities, int count, float time)
{
#pragma acc parallel loop gang vector present(bodies[:count], velocities[:count])
    for (int i = 0; i < count; i++) {
        bodies[i].x += velocities[i].x * time;
        bodies[i].y += velocities[i].y * time;
        bodies[i].z += velocities[i].z * time;
    }
}

static double energy(const struct body *bodies, const struct vector *velocities, int count)
{
    double total = 0;
#pragma acc parallel loop gang vector reduction(+ : total) present(bodies[:count], velocities[:count])
    for (int i = 0; i < count; i++) {
        const struct body self = bodies[i];
        const struct vector v = velocities[i];
        double per_mass = (v.x * v.x + v.y * v.y + v.z * v.z) / 2;
#pragma acc loop seq
        for (int j = 0; j < i; j++) {
            const float x = bodies[j].x - self.x, y = bodies[j].y - self.y,
                        z = bodies[j].z - self.z;
            per_mass -= bodies[j].mass / sqrtf(x * x + y * y + z * z + SOFTENING);
        }
        total += self.mass * per_mass;
    }
    return total;
}

/* A uniform ball that spins about its z axis. */
static void start(struct body *bodies, struct vector *velocities, int count)
{
    for (int i = 0; i < count; i++) {
        const double radius = cbrt(drand48()), height = 2 * drand48() - 1,
                     angle = 2 * M_PI * drand48();
        const double across = radius * sqrt(1 - height * height);
        bodies[i] = (struct body){(float)(across * cos(angle)), (float)(across * sin(angle)),
                                  (float)(radius * height), 1 / (float)count};
        velocities[i] = (struct vector){-bodies[i].y / 2, bodies[i].x / 2, 0};
    }
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    const int count = argc > 1 ? atoi(argv[1]) : 4096;
    const int steps = argc > 2 ? atoi(argv[2]) : 20;
    struct body *bodies = count > 1 ? calloc((size_t)count, sizeof *bodies) : NULL;
    struct vector *velocities = bodies ? calloc((size_t)count, sizeof *velocities) : NULL;
    if (!velocities || steps < 1) {
        fputs("usage: nbody [BODIES [STEPS]], with as many bodies as fit in memory\n", stderr);
        exit(2);
    }
    start(bodies, velocities, count);
    double before, after, elapsed;
#pragma acc data copy(bodies[:count], velocities[:count])
    {
        before = energy(bodies, velocities, count);
        kick(bodies, velocities, count, TIME_STEP / 2);
        elapsed = -seconds();
        for (int step = 1; step <= steps; step++) {
            drift(bodies, velocities, count, TIME_STEP);
            kick(bodies, velocities, count, step < steps ? TIME_STEP : TIME_STEP / 2);
        }
        elapsed += seconds();
        after = energy(bodies, velocities, count);
    }
    printf("%d bodies on the %s: %.2f billion interactions a second; energy from %.6f to %.6f\n",
           count, acc_get_device_type() == acc_device_host ? "host" : "GPU",
           1e-9 * count * count * steps / elapsed, before, after);
    free(bodies);
    free(velocities);
    return !(fabs(after / before - 1) < DRIFT_LIMIT);
}
