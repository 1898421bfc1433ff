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

const char *passwords_hidden(struct arena *arena, const char *text)
{
    struct text shown = {.arena = arena};
    for (const char *end; *text; text = end) {
        const char *user = text + scheme_length(text);
        end = end_of_url(user);
        const char *sign = memrchr(user, '@', (size_t)(end - user));
        const char *colon = sign ? memchr(user, ':', (size_t)(sign - user)) : NULL;
        /* A user's name with no password is often a token. */
        const bool is_token = sign && user > text && !memchr(user, '/', (size_t)(sign - user));
        if (colon || is_token) {
            text_add(&shown, text, (size_t)((colon ? colon + 1 : user) - text));
            text_puts(&shown, "***");
            text = sign;
        }
        text_add(&shown, text, (size_t)(end - text));
    }
    return text_string(&shown);
}
