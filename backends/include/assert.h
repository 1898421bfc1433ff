/* As in C, each inclusion looks at NDEBUG again. */
#ifdef NDEBUG
#undef assert
#define assert(condition) ((void)0)
#elif ACCD_DEVICE_VENDOR == ACCD_VENDOR_AMD
#undef assert
#define assert(condition)  \
    ((condition) ? (void)0 \
                 : (__assert_fail(#condition, __FILE__, __LINE__, __func__), __builtin_trap()))
#else
#undef assert
#define assert(condition) \
    ((condition) ? (void)0 : __assertfail(#condition, __FILE__, __LINE__, __func__, 1))
#endif
