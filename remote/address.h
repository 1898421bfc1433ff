/* What ACCD_REMOTE says. */
#pragma once

#include "base/arena.h"

enum address_kind { ADDRESS_FOLDER, ADDRESS_HTTP, ADDRESS_S3 };

struct address {
    enum address_kind kind;
    const char *shown; /* the only form that may be printed */
    const char *place; /* a folder, or a URL that may hold a password; no slash at the end */
    bool is_read_only;
    /* These are NULL unless given. */
    const char *credentials_file;
    const char *ca_file;
    const char *public_key_file;
    const char *signing_key_file;
    const char *endpoint;
    const char *region;
};

typedef VECTOR(struct address) address_list;

/* NULL if there is none. The system service's daemons have no HOME. */
const char *address_home(struct arena *arena);
/* Returns NULL, or what is wrong. That never quotes what could be a password. */
const char *addresses_parse(struct arena *arena, const char *setting, address_list *ret);
