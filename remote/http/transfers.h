/* libcurl's multi interface on a libuv loop, which it does not keep running. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>
#include <uv.h>

struct transfers {
    CURLM *multi;
    uv_timer_t timer;
    /* The handle has been removed, and may be added again. */
    void (*on_done)(CURL *handle, CURLcode code);
};

/* `on_done` must be set. Transfers are started by curl_multi_add_handle. */
bool transfers_init(struct transfers *transfers, uv_loop_t *loop);
