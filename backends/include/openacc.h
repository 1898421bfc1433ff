#pragma once
/* The part of OpenACC's interface that device code can use. */
typedef enum acc_device_t {
    acc_device_none,
    acc_device_default,
    acc_device_host,
    acc_device_not_host = 4,
    acc_device_nvidia,
    acc_device_radeon = 8
} acc_device_t;

#if ACCD_DEVICE_VENDOR == ACCD_VENDOR_HOST
#define acc_on_device(type) ((type) == acc_device_host)
#elif ACCD_DEVICE_VENDOR == ACCD_VENDOR_NVIDIA
#define acc_on_device(type) (((1 << acc_device_not_host | 1 << acc_device_nvidia) >> (type)) & 1)
#else
#define acc_on_device(type) (((1 << acc_device_not_host | 1 << acc_device_radeon) >> (type)) & 1)
#endif
