float in_host_file(float x)
{
    return x + 1007.5f;
}

#pragma acc routine seq
float bound_where_declared(float x)
{
    return x + 1014.5f;
}
