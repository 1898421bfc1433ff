/* Links PTX modules into a cubin, with nvJitLink or with the driver. */
#include "bench/client/vendor.h"
#include "bench/client/ways.h"

enum { NVJITLINK_INPUT_PTX = 2, DRIVER_INPUT_PTX = 1 };

typedef void module_adder(void *link, const char *name, const char *ptx);

static void add_modules(const struct run *run, void *link, module_adder *add)
{
    add(link, run->input->file, run->source);
    for (size_t i = 0; i < run->input->parts.count; i++)
        add(link, run->input->part_names.items[i], run->input->parts.items[i]);
}

static bool load_nvjitlink(const struct input *input)
{
    (void)input;
    return vendor_load("ACCD_TEST_NVJITLINK_13", "libnvJitLink.so", "nvJitLink");
}

static void prepare_nvjitlink(struct run *run)
{
    PUSH(run->arena, run->arguments, arena_printf(run->arena, "-arch=%s", run->input->arch));
    if (run->way == WAY_PLAIN)
        PUSH(run->arena, run->arguments, "-no-cache");
}

static void add_to_nvjitlink(void *link, const char *name, const char *ptx)
{
    VENDOR_CALL("AddData", (void *, int, const void *, size_t, const char *), link,
                NVJITLINK_INPUT_PTX, ptx, strlen(ptx) + 1, name);
}

static void link_with_nvjitlink(struct run *run)
{
    void *link;
    VENDOR_CALL("Create", (void **, uint32_t, const char **), &link, (uint32_t)run->arguments.count,
                run->arguments.items);
    add_modules(run, link, add_to_nvjitlink);
    VENDOR_CALL("Complete", (void *), link);
    VENDOR_FETCH("LinkedCubin", link, &run->output);
    if (run->is_compared)
        VENDOR_FETCH("InfoLog", link, &run->log);
    VENDOR_CALL("Destroy", (void **), &link);
}

static bool load_driver(const struct input *input)
{
    (void)input;
    if (!vendor_load(NULL, "libcuda.so.1", "cu"))
        return false;
    int (*initialize)(unsigned) = vendor_function("Init");
    if (initialize(0) != 0)
        return false;
    int device;
    void *context;
    VENDOR_CALL("DeviceGet", (int *, int), &device, 0);
    VENDOR_CALL("CtxCreate_v2", (void **, unsigned, int), &context, 0, device);
    return true;
}

static void add_to_driver(void *link, const char *name, const char *ptx)
{
    VENDOR_CALL("LinkAddData_v2",
                (void *, int, const void *, size_t, const char *, unsigned, void *, void *), link,
                DRIVER_INPUT_PTX, ptx, strlen(ptx) + 1, name, 0, NULL, NULL);
}

static void link_with_driver(struct run *run)
{
    void *link;
    void *cubin;
    size_t size;
    VENDOR_CALL("LinkCreate_v2", (unsigned, void *, void *, void **), 0, NULL, NULL, &link);
    add_modules(run, link, add_to_driver);
    VENDOR_CALL("LinkComplete", (void *, void **, size_t *), link, &cubin, &size);
    text_add(&run->output, cubin, size);
    VENDOR_CALL("LinkDestroy", (void *), link);
}

const struct way_ops nvjitlink_way = {load_nvjitlink, prepare_nvjitlink, link_with_nvjitlink};
const struct way_ops driver_way = {load_driver, NULL, link_with_driver};
