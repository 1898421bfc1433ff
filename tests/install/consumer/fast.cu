static_assert(STEP == 7, "the device option must arrive as it was written");

extern "C" __device__ float fast(float x)
{
    return x + STEP;
}
