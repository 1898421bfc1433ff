#include <array>
#include <cmath>
#include <vector>

#include "shapes.h"
#include "verdict.h"

namespace physics
{
template <class T, int N = 3> struct vec {
    T v[N];
};

#pragma acc routine seq bind(tuned)
float force(float x, int = 7) noexcept
{
    return std::vector<float>(1, x).back() + 1001.5f;
}

#pragma acc routine seq bind(tuned)
double force(double x)
{
    return x + 1002.5;
}

#pragma acc routine seq
float force(int n)
{
    return (float)n + 2003.5f;
}

#pragma acc routine seq bind(cuda::scale)
void scale(pair &p, const float &by);

#pragma acc routine seq bind(length_cuda)
static constexpr float length(vec<float> v)
{
    return v.v[0] + 1005.5f;
}
} // namespace physics

void physics::scale(pair &p, const float &by)
{
    p.x = std::vector<float>(1, by).back() + 1004.5f;
}

namespace
{
#pragma acc routine seq
float other(int n)
{
    return (float)n;
}

#pragma acc routine seq
float other(float x)
{
    return x + 2006.5f;
}

#pragma acc routine seq bind(other)
inline __attribute__((always_inline)) float local(float x)
{
    return x + 1006.5f;
}
} // namespace

#pragma acc routine seq bind(twice)
extern "C" float to_template(float x)
{
    return x + 1007.5f;
}

#pragma acc routine seq bind("_ZN4cuda7mangledEf")
auto to_symbol(float x) -> float
{
    return x + 1008.5f;
}

#pragma acc routine seq bind(hidden_cuda)
float befriended(const struct particle *);

struct particle {
    friend float befriended(const particle *);
    float mass() const;

  private:
    static constexpr float secret = 1009.5f;
};

float befriended(const particle *p)
{
    return p->secret;
}

#pragma acc routine device_type(nvidia) seq device_type(*) seq
float particle::mass() const
{
    return 2;
}

int main(int argc, char **)
{
    static const expectation expected[] = {
        {"the float overload", 2009.5f, 1002.5f},
        {"the double overload", 2003.5f, 1003.5f},
        {"the overload that is not bound", 2005.5f, 2005.5f},
        {"references", 2007.5f, 1005.5f},
        {"a class template by value", 2008.5f, 1006.5f},
        {"an overloaded routine of the program", 2007.5f, 1007.5f},
        {"a template", 2009.5f, 1008.5f},
        {"a mangled symbol", 2011.5f, 1011.5f},
    };
    constexpr int count = sizeof expected / sizeof *expected;
    const float x = (float)argc;
    float got[count] = {};
#pragma acc parallel num_gangs(1) vector_length(32) copy(got)
    {
        pair p = {x, 3};
        physics::scale(p, x);
        got[0] = physics::force(x);
        got[1] = (float)physics::force((double)x);
        got[2] = physics::force(argc) + other(argc);
        got[3] = p.x;
        got[4] = physics::length({{x, 2, 3}});
        got[5] = local(x);
        got[6] = to_template(x);
        got[7] = to_symbol(x) + particle().mass();
    }
    return verdict(expected, got, count);
}
