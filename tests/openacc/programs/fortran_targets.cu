struct body {
    float x, y;
    int kind;
};

__device__ void move_cuda(const body &b, double step, float *moved)
{
    *moved = b.y * (float)step + 2002.5f;
}

extern "C" __device__ body shifted_cuda(body b)
{
    return {b.x, b.y + 2003.5f, b.kind};
}

__device__ float swap(float2 z)
{
    return z.y + 2005.5f;
}

extern "C" __device__ float old_cuda(const float *x, int n)
{
    return *x * (float)n + 2006.5f;
}

extern "C" __device__ float inner_cuda(float y)
{
    return y + 2007.5f;
}

extern "C" __device__ float Total(const float *all, int n)
{
    float sum = 0;
    for (int i = 0; i < n; i++)
        sum += all[i];
    return sum + 2008.5f;
}
