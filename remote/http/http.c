/* Stores over HTTP. A claim is MKCOL on WebDAV, whose servers ignore or mishandle a conditional
 * PUT, and a conditional PUT on S3. Redirects are never followed, so credentials go to one host. */
#include <stdlib.h>

#include "base/text.h"
#include "remote/http/answers.h"
#include "remote/http/transfers.h"

enum {
    CONNECT_LIMIT_S = 5,
    STALL_LIMIT_S = 10,
    STALL_BYTES_PER_S = 1024,
    TRANSFER_LIMIT_S = 600,
    ERROR_BODY_LIMIT = 16 * 1024,
};

struct http_transport {
    struct transport transport;
    const struct address *address;
    const struct credentials *credentials;
    struct transfers transfers;
};

/* A write to WebDAV that fails is repeated after making the collections above it. */
enum step { FIRST_TRY, MAKE_ROOT, MAKE_FOLDER, SECOND_TRY };

struct exchange {
    struct http_transport *owner;
    struct operation *operation;
    enum step step;
    CURL *handle;
    struct curl_slist *headers;
    struct text received;
    bool is_cut_off;
    char error[CURL_ERROR_SIZE];
};

static size_t on_data(const char *data, size_t size, size_t count, void *context)
{
    struct exchange *exchange = context;
    size *= count;
    const size_t limit = exchange->operation->size_limit;
    exchange->is_cut_off =
        exchange->received.length + size > (limit > ERROR_BODY_LIMIT ? limit : ERROR_BODY_LIMIT);
    if (exchange->is_cut_off)
        return 0;
    text_add(&exchange->received, data, size);
    return size;
}

/* Going on without a header could turn a claim into a plain write. */
static void add_header(struct exchange *exchange, const char *header)
{
    if (!(exchange->headers = curl_slist_append(exchange->headers, header)))
        abort();
}

static void add_credentials(struct exchange *exchange)
{
    struct arena *arena = &exchange->operation->arena;
    const struct address *address = exchange->owner->address;
    const struct credentials *credentials = exchange->owner->credentials;
    CURL *handle = exchange->handle;
    if (address->kind == ADDRESS_S3 && credentials->aws_access_key_id) {
        curl_easy_setopt(handle, CURLOPT_AWS_SIGV4,
                         arena_printf(arena, "aws:amz:%s:s3", address->region));
        curl_easy_setopt(handle, CURLOPT_USERNAME, credentials->aws_access_key_id);
        curl_easy_setopt(handle, CURLOPT_PASSWORD, credentials->aws_secret_access_key);
        /* The body has a proof of its own. */
        add_header(exchange, "x-amz-content-sha256: UNSIGNED-PAYLOAD");
        if (credentials->aws_session_token && *credentials->aws_session_token)
            add_header(exchange, arena_printf(arena, "x-amz-security-token: %s",
                                              credentials->aws_session_token));
    } else if (credentials->token) {
        add_header(exchange, arena_printf(arena, "Authorization: Bearer %s", credentials->token));
    } else if (credentials->user) {
        curl_easy_setopt(handle, CURLOPT_USERNAME, credentials->user);
        curl_easy_setopt(handle, CURLOPT_PASSWORD, credentials->password);
    }
}

static void set_connection(struct exchange *exchange)
{
    CURL *handle = exchange->handle;
    const char *ca_file = exchange->owner->address->ca_file;
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "accd/" ACCD_VERSION);
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_LIMIT_S);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_LIMIT_S);
    curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES_PER_S);
    curl_easy_setopt(handle, CURLOPT_TIMEOUT, (long)TRANSFER_LIMIT_S);
    curl_easy_setopt(handle, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Otherwise a name look-up that hangs would hold up the loop when the transfer times out. */
    curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (ca_file)
        curl_easy_setopt(handle, CURLOPT_CAINFO, ca_file);
    /* With a folder as well, libcurl parses the bundle again for each connection. */
    if (ca_file || curl_version_info(CURLVERSION_NOW)->cainfo)
        curl_easy_setopt(handle, CURLOPT_CAPATH, NULL);
}

static void set_request(struct exchange *exchange)
{
    struct operation *operation = exchange->operation;
    const struct address *address = exchange->owner->address;
    const enum action action = operation->action;
    const bool is_about_claim = action == ACTION_CLAIM || action == ACTION_UNCLAIM;
    const bool is_s3 = address->kind == ADDRESS_S3;
    const bool makes_parent = exchange->step == MAKE_ROOT || exchange->step == MAKE_FOLDER;
    struct text url = {.arena = &operation->arena};
    text_printf(&url, "%s/", address->place);
    if (exchange->step != MAKE_ROOT)
        text_printf(&url, "%s/", operation->folder);
    if (!makes_parent)
        text_printf(&url, "%s%s", operation->name, is_about_claim && !is_s3 ? "/" : "");
    const char *method = makes_parent || (action == ACTION_CLAIM && !is_s3) ? "MKCOL"
                         : action == ACTION_PUT || action == ACTION_CLAIM   ? "PUT"
                         : action == ACTION_GET                             ? "GET"
                                                                            : "DELETE";
    CURL *handle = exchange->handle;
    curl_easy_setopt(handle, CURLOPT_URL, url.data);
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, method);
    if (equals(method, "PUT")) {
        curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)operation->body.len);
        curl_easy_setopt(handle, CURLOPT_POSTFIELDS, blob_string(operation->body));
        add_header(exchange, "Content-Type: application/octet-stream");
    }
    if (action == ACTION_CLAIM && is_s3)
        add_header(exchange, "If-None-Match: *");
    /* A proxy must not remember a miss that another node is about to fill. */
    if (action == ACTION_GET && !address->is_read_only)
        add_header(exchange, "Cache-Control: no-cache");
}

static void send_step(struct exchange *exchange, enum step step)
{
    struct operation *operation = exchange->operation;
    *exchange = (struct exchange){exchange->owner, operation, step, curl_easy_init(),
                                  .received = {.arena = &operation->arena}};
    CURL *handle = exchange->handle;
    if (!handle)
        abort();
    set_connection(exchange);
    set_request(exchange);
    add_credentials(exchange);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, exchange->headers);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, exchange->error);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, exchange);
    if (curl_multi_add_handle(exchange->owner->transfers.multi, handle) != CURLM_OK)
        abort();
}

static bool has_next_step(const struct exchange *exchange, long status)
{
    const enum action action = exchange->operation->action;
    if (exchange->step != FIRST_TRY)
        return exchange->step != SECOND_TRY;
    /* For a missing parent, Apache says 409 and nginx 500. */
    return exchange->owner->address->kind == ADDRESS_HTTP &&
           (action == ACTION_PUT || action == ACTION_CLAIM) &&
           (status == 409 || status == 500 || status == 404);
}

static void on_transfer_done(CURL *handle, CURLcode code)
{
    char *context;
    long status = 0;
    curl_easy_getinfo(handle, CURLINFO_PRIVATE, &context);
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    struct exchange *exchange = (void *)context;
    struct operation *operation = exchange->operation;
    curl_easy_cleanup(handle);
    curl_slist_free_all(exchange->headers);

    if (code != CURLE_OK && !exchange->is_cut_off) {
        answer_from_error(operation, code, exchange->error);
    } else if (has_next_step(exchange, status)) {
        send_step(exchange, exchange->step + 1);
        return;
    } else {
        answer_from_status(operation, exchange->owner->address->kind == ADDRESS_S3, status,
                           text_string(&exchange->received));
    }
    if (operation->action == ACTION_GET && operation->answer == ANSWER_YES && !exchange->is_cut_off)
        operation->body = blob_of(exchange->received.data, exchange->received.length);
    operation->on_answer(operation);
}

static void start(struct transport *transport, struct operation *operation)
{
    struct exchange *exchange = ARENA_NEW(&operation->arena, struct exchange, 1);
    exchange->owner = CONTAINER_OF(transport, struct http_transport, transport);
    exchange->operation = operation;
    send_step(exchange, FIRST_TRY);
}

struct transport *http_transport_open(uv_loop_t *loop, const struct address *address,
                                      const struct credentials *credentials)
{
    struct http_transport *owner = malloc(sizeof *owner);
    if (!owner)
        return NULL;
    *owner = (struct http_transport){{start}, address, credentials, {.on_done = on_transfer_done}};
    if (transfers_init(&owner->transfers, loop))
        return &owner->transport;
    free(owner);
    return NULL;
}
