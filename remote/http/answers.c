#include "remote/http/answers.h"

#include <ctype.h>

#include "base/text.h"

void answer_from_error(struct operation *operation, CURLcode code, const char *message)
{
    operation->answer = ANSWER_FAILED;
    operation->problem = *message ? message : curl_easy_strerror(code);
    operation->remedy =
        code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE
            ? "Use the host name on the certificate, and name its authority with '|ca-file=FILE'."
            : "Check the URL, the server, and any proxy in http_proxy, https_proxy and no_proxy.";
}

static bool means_no(enum action action, bool is_s3, long status)
{
    if (action != ACTION_CLAIM)
        return action != ACTION_PUT && (status == 404 || status == 410);
    /* To the loser of a race for MKCOL, Apache may say 403. A server without it says the same as
     * one that has the collection. */
    return is_s3 ? status == 412 || status == 409 : status == 405 || status == 403;
}

static const char *remedy_for(enum action action, bool is_s3, long status)
{
    if (status / 100 == 3)
        return "accd follows no redirect: name the final URL, or the bucket's region.";
    if (status == 401 || status == 403)
        return is_s3 ? "Check the access key, the region and the clock. The key needs GetObject, "
                       "PutObject, DeleteObject and ListBucket."
                     : "Give a token or a password with '|credentials=FILE', or mark the store "
                       "read-only.";
    if (status == 404 && is_s3)
        return "Create the bucket.";
    if (status == 413)
        return "Let the server take bodies of 64 MiB; in nginx, with client_max_body_size.";
    if (status == 507)
        return "Make room on the server, for instance with 'accdctl remote prune'.";
    if (action != ACTION_GET && !is_s3 && (status == 405 || status == 501))
        return "Let the server take PUT, MKCOL and DELETE, or mark the store read-only.";
    return "See the server's log.";
}

/* Only the name of the error: the rest of the body may quote the credentials. */
static const char *s3_error_name(struct arena *arena, const char *body)
{
    const char *name = strstr(body, "<Code>");
    if (!name)
        return "";
    name += strlen("<Code>");
    int length = 0;
    while (length < 40 && isalpha((unsigned char)name[length]))
        length++;
    return arena_printf(arena, " (%.*s)", length, name);
}

void answer_from_status(struct operation *operation, bool is_s3, long status, const char *body)
{
    struct arena *arena = &operation->arena;
    const bool may_pass = status >= 500 || status == 408 || status == 429;
    const char *s3_error = is_s3 && status / 100 != 2 ? s3_error_name(arena, body) : "";
    const bool lacks_bucket = strstr(s3_error, "NoSuchBucket");
    operation->answer = status / 100 == 2                                             ? ANSWER_YES
                        : !lacks_bucket && means_no(operation->action, is_s3, status) ? ANSWER_NO
                        : may_pass ? ANSWER_FAILED
                                   : ANSWER_REFUSED;
    if (operation->answer == ANSWER_YES)
        return;
    operation->problem = arena_printf(arena, "the server answers %ld%s", status, s3_error);
    operation->remedy = remedy_for(operation->action, is_s3, status);
}
