#pragma acc routine seq device_type(nvidia) bind("fast")
static float next(float x)
{
    return x + 1;
}

int main(void)
{
    float x = 1;
#pragma acc parallel copy(x) num_gangs(1) vector_length(32)
    x = next(x);
    return x < 1;
}
