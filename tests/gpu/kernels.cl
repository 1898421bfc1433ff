/* Each kernel takes `count` floats, which at first hold 1, 2, 3 and so on. */

__kernel void math(__global float *data, int count)
{
    const size_t i = get_global_id(0) + get_global_offset(0);
    const float x = data[i];
    const float4 v = pow((float4)(x, 1, 2, 3), 2) + sqrt((float4)x);
    data[i] = v.x + sin(x) + log(x) + pow(x, 0.75f) + (float)cbrt((double)x);
}

__kernel void native(__global float *data, int count)
{
    const float x = data[get_global_id(0)] / count;
    data[get_global_id(0)] = native_exp(x) + native_log(x) + native_sin((float2)(0, x)).y +
                             native_powr(x, 1.5f) + native_rsqrt(x);
}

/* For two dimensions. */
__kernel void positions(__global float *data, int count)
{
    const size_t i = get_global_id(1) * get_global_size(0) + get_global_id(0);
    data[i] = 1000 * (get_group_id(1) * get_num_groups(0) + get_group_id(0)) +
              get_local_id(1) * get_local_size(0) + get_local_id(0);
}

__kernel void total(__global int *data, int count)
{
    atomic_add(data, mad_hi(1 << 30, 4 * (int)get_global_id(0), 1));
}

/* For one work-group of 64. It reverses the data through both kinds of local memory. */
__kernel void reverse(__global float *data, int count, __local float *given)
{
    __local float own[64];
    const size_t i = get_local_id(0);
    own[i] = data[i];
    given[i] = 100 * data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = own[count - 1 - i] + given[count - 1 - i];
}

__constant float factors[] = {2, 3, 5, 7};

__attribute__((noinline)) float product(__constant float *a, __constant float *b)
{
    return *a * *b;
}

/* The driver of the tests passes one buffer, so this writes to the half that it does not read. */
__kernel void constants(__constant float *data, int count)
{
    const size_t i = get_global_id(0);
    ((__global float *)(ulong)data)[count + i] = product(&data[i], &factors[i % 4]);
}
