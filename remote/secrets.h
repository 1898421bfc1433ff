/* Files of secrets. Functions return NULL, or a problem that quotes none of their content. */
#pragma once

#include "protocol/message.h"
#include "remote/address.h"

/* What was not given is NULL. */
struct credentials {
    const char *token;
    const char *user;
    const char *password;
    const char *aws_access_key_id;
    const char *aws_secret_access_key;
    const char *aws_session_token;
};

/* The file without what editors and transfers add: a byte order mark, carriage returns, and white
 * space at its ends. */
const char *secrets_read(struct arena *arena, const char *path, blob *ret);
/* The user's own key file, which is made if it is not there. */
const char *secrets_find_own_key(struct arena *arena, const char **ret_path);
const char *secrets_load_credentials(struct arena *arena, const struct address *address,
                                     struct credentials *ret);
