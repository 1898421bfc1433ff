/* Compiles with libaccd. */
#include <err.h>
#include <stdlib.h>

#include "bench/client/ways.h"
#include "client/accd.h"

static void compile(struct run *run)
{
    accd_request *request = accd_request_new();
    accd_request_add_source(request, run->input->file, run->source, strlen(run->source));
    accd_request_set_arch(request, run->input->arch);
    FOR_EACH(option, run->input->options)
        accd_request_add_option(request, *option);
    accd_result *result = accd_compile(request);
    if (!accd_result_module(result, NULL))
        errx(EXIT_FAILURE, "%s", accd_result_log(result));
    accd_result_free(result);
    accd_request_free(request);
}

const struct way_ops libaccd_way = {.compile = compile};
