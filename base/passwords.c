#include "base/passwords.h"

#include "base/text.h"

#define SEPARATORS " \t\r\n,;|"
#define SCHEME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+"

/* Of the "https://" that `text` starts with, or 0. */
static size_t scheme_length(const char *text)
{
    const size_t length = strspn(text, SCHEME_CHARACTERS);
    return starts_with(text + length, "://") ? length + strlen("://") : 0;
}

/* A separator may be part of a password, so only another scheme ends a URL. */
static const char *end_of_url(const char *at)
{
    while (*at) {
        at += strcspn(at, SEPARATORS);
        at += strspn(at, SEPARATORS);
        if (scheme_length(at) > 0)
            break;
    }
    return at;
}

/* Where the user and password end, or NULL. */
static const char *end_of_login(const char *user, const char *end)
{
    const char *sign = memrchr(user, '@', (size_t)(end - user));
    if (sign)
        return sign;
    /* A URL that was cut off has its password in the place of a port. */
    const char *colon = user + strcspn(user, "[/:" SEPARATORS);
    if (*colon != ':' || strchr("/" SEPARATORS, colon[1 + strspn(colon + 1, "0123456789")]))
        return NULL;
    return colon + strcspn(colon, SEPARATORS);
}

const char *passwords_hidden(struct arena *arena, const char *text)
{
    struct text shown = {.arena = arena};
    for (const char *end; *text; text = end) {
        const char *user = text + scheme_length(text);
        end = end_of_url(user);
        const char *login_end = end_of_login(user, end);
        const char *colon = login_end ? memchr(user, ':', (size_t)(login_end - user)) : NULL;
        /* A user's name with no password is often a token. */
        const bool is_token =
            login_end && user > text && !memchr(user, '/', (size_t)(login_end - user));
        if (colon || is_token) {
            text_add(&shown, text, (size_t)((colon ? colon + 1 : user) - text));
            text_puts(&shown, "***");
            text = login_end;
        }
        text_add(&shown, text, (size_t)(end - text));
    }
    return text_string(&shown);
}

uint64_t passwords_hash(uint64_t hash, const char *text)
{
    if (!text)
        return fnv_add_string(hash, NULL);
    AUTO_ARENA struct arena arena = {0};
    const uint8_t trace = (uint8_t)fnv_add_string(FNV_START, text);
    return fnv_add(fnv_add_string(hash, passwords_hidden(&arena, text)), &trace, sizeof trace);
}
