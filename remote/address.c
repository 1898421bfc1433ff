#include "remote/address.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>

#include "base/text.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define HOST_CHARACTERS LETTERS "0123456789-._"
#define SEPARATORS " \t\r\n,"

static bool consists_of(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

/* With its "://", or 0. */
static size_t scheme_length(const char *text)
{
    const size_t length = strspn(text, LETTERS "3");
    return length > 0 && starts_with(text + length, "://") ? length + strlen("://") : 0;
}

static bool is_path(const char *text)
{
    return starts_with_any(text, STRINGS("/", "~/"));
}

/* Whether a URL that seems to end here may be in the middle of its password. */
static bool may_be_in_password(const char *url, const char *rest)
{
    const char *at = strchr(rest, '@');
    const char *next_url = strstr(rest, "://");
    return scheme_length(url) > 0 && at && (!next_url || at < next_url) &&
           url[scheme_length(url) + strcspn(url + scheme_length(url), ":/")] == ':';
}

/* A separator counts only before another store, so that a folder's name may have spaces. */
static size_t store_length(const char *text)
{
    size_t length = 0;
    for (;;) {
        length += strcspn(text + length, SEPARATORS);
        const char *next = text + length + strspn(text + length, SEPARATORS);
        const bool is_store =
            is_path(next) ? !may_be_in_password(text, next) : scheme_length(next) > 0;
        if (!*next || (is_store && text[length - 1] != '='))
            return length;
        length = (size_t)(next - text);
    }
}

const char *address_home(struct arena *arena)
{
    const char *home = getenv("HOME");
    if (home && *home == '/')
        return home;
    const struct passwd *account = getpwuid(geteuid());
    return account ? arena_strdup(arena, account->pw_dir) : NULL;
}

static const char *expand_home(struct arena *arena, const char *path)
{
    const char *home = starts_with(path, "~/") ? address_home(arena) : NULL;
    return home ? arena_printf(arena, "%s%s", home, path + 1) : path;
}

static char *without_last_slashes(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    while (length > 1 && text[length - 1] == '/')
        length--;
    return arena_copy(arena, text, length);
}

static const char *parse_option(struct arena *arena, char *option, struct address *address)
{
    const struct {
        const char *name;
        const char **value;
        bool is_file;
    } options[] = {{"credentials", &address->credentials_file, true},
                   {"ca-file", &address->ca_file, true},
                   {"public-key", &address->public_key_file, true},
                   {"signing-key", &address->signing_key_file, true},
                   {"endpoint", &address->endpoint},
                   {"region", &address->region}};
    const char *name = string_normalize(arena, strsep(&option, "="));
    const char *value = option ? string_trim(arena, option) : "";
    if (equals(name, "read-only") && !option) {
        address->is_read_only = true;
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (!equals(name, options[i].name))
            continue;
        *options[i].value = value = options[i].is_file ? expand_home(arena, value) : value;
        return !*value ? arena_printf(arena, "%s needs a value", name)
               : options[i].is_file && *value != '/'
                   ? arena_printf(arena, "%s must be an absolute path", name)
                   : NULL;
    }
    return "it has an unknown option; after a '|' come read-only, credentials=, ca-file=, "
           "public-key=, signing-key=, endpoint= and region=";
}

static bool is_http(struct arena *arena, const char *url)
{
    return starts_with_any(string_normalize(arena, url), STRINGS("http://", "https://"));
}

static const char *parse_url(struct arena *arena, const char *url, struct address *address)
{
    const size_t scheme = scheme_length(url);
    const char *at = strrchr(url, '@');
    const char *host = at ? at + 1 : url + scheme;
    if (strpbrk(url, " \t\r\n?#") || (at && at != url + scheme + strcspn(url + scheme, "/@")))
        return "its URL has a space, '?', '#' or '@' that must be written with '%'";
    if (!*host || *host == '/')
        return "its URL has no host";
    address->place = without_last_slashes(arena, url);
    address->shown =
        arena_printf(arena, "%.*s%s", (int)scheme, url, without_last_slashes(arena, host));
    return NULL;
}

static const char *first_variable(const char *const *names)
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && *value)
            return value;
    }
    return NULL;
}

static const char *parse_bucket(struct arena *arena, const char *path, struct address *address)
{
    /* Older releases of libcurl sign other characters wrongly. */
    if (!isalnum((unsigned char)*path) || !consists_of(path, HOST_CHARACTERS "/") ||
        strstr(path, "//"))
        return "a bucket and its prefix may have only letters, digits, '-', '_', '.' and '/'";
    const char *region = address->region =
        address->region ?: first_variable(STRINGS("AWS_REGION", "AWS_DEFAULT_REGION")) ?: "us-east-1";
    if (!consists_of(region, HOST_CHARACTERS))
        return "its region has an odd character";
    const char *endpoint =
        address->endpoint ?: first_variable(STRINGS("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"));
    if (endpoint && (!is_http(arena, endpoint) || strchr(endpoint, '@')))
        return "its endpoint must be an http or https URL without a password";

    const int bucket = (int)strcspn(path, "/");
    /* Amazon's certificate does not cover a bucket with a dot. */
    const char *url =
        endpoint ? arena_printf(arena, "%s/%s", without_last_slashes(arena, endpoint), path)
        : memchr(path, '.', (size_t)bucket)
            ? arena_printf(arena, "https://s3.%s.amazonaws.com/%s", region, path)
            : arena_printf(arena, "https://%.*s.s3.%s.amazonaws.com%s", bucket, path, region,
                           path + bucket);
    const char *problem = parse_url(arena, url, address);
    address->shown = arena_printf(arena, "s3://%s", without_last_slashes(arena, path));
    return problem;
}

static const char *parse_place(struct arena *arena, const char *place, struct address *address)
{
    const size_t length = scheme_length(place);
    const char *scheme = string_normalize(arena, arena_copy(arena, place, length));
    if (equals(scheme, "s3://")) {
        address->kind = ADDRESS_S3;
        return parse_bucket(arena, place + length, address);
    }
    if (address->endpoint || address->region)
        return "endpoint and region are for S3";
    if (is_http(arena, scheme)) {
        address->kind = ADDRESS_HTTP;
        return parse_url(arena, place, address);
    }
    const char *folder = equals(scheme, "file://") ? place + length : expand_home(arena, place);
    if (*folder != '/')
        return "it must be an absolute path, or start with http://, https:// or s3://";
    address->kind = ADDRESS_FOLDER;
    address->shown = address->place = without_last_slashes(arena, folder);
    return address->credentials_file || address->ca_file
               ? "credentials and ca-file are not for a folder"
               : NULL;
}

static const char *parse_store(struct arena *arena, char *text, struct address *address)
{
    const char *place = string_trim(arena, strsep(&text, "|"));
    const char *problem = NULL;
    while (text && !problem)
        problem = parse_option(arena, strsep(&text, "|"), address);
    if (address->public_key_file && address->signing_key_file)
        return "it takes public-key or signing-key, not both";
    address->is_read_only |= address->public_key_file != NULL;
    return problem ?: parse_place(arena, place, address);
}

const char *addresses_parse(struct arena *arena, const char *setting, address_list *ret)
{
    address_list addresses = {0};
    while (*(setting += strspn(setting, SEPARATORS))) {
        const size_t length = store_length(setting);
        struct address address = {0};
        const char *problem = parse_store(arena, arena_copy(arena, setting, length), &address);
        if (problem)
            return arena_printf(arena, "store %zu of ACCD_REMOTE: %s", addresses.count + 1,
                                problem);
        PUSH(arena, addresses, address);
        setting += length;
    }
    *ret = addresses;
    return NULL;
}
