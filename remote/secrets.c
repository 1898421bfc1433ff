#include "remote/secrets.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/files.h"
#include "base/settings.h"

enum { FILE_SIZE_LIMIT = 1 << 20 };

const char *secrets_read(struct arena *arena, const char *path, blob *ret)
{
    struct text content = {.arena = arena};
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const int r = fd < 0 ? -errno : fd_read_all(fd, FILE_SIZE_LIMIT, &content);
    if (r < 0)
        return arena_printf(arena, "cannot read %s: %s", path, strerror(-r));
    static const char mark[] = "\xef\xbb\xbf";
    size_t length = 0;
    for (size_t i = starts_with(text_string(&content), mark) ? strlen(mark) : 0; i < content.length;
         i++)
        if (content.data[i] != '\r' && (length > 0 || !isspace((unsigned char)content.data[i])))
            content.data[length++] = content.data[i];
    while (length > 0 && isspace((unsigned char)content.data[length - 1]))
        length--;
    content.data[length] = '\0';
    *ret = blob_of(content.data, length);
    return length > 0 ? NULL : arena_printf(arena, "%s is empty", path);
}

/* A link appears whole and has one winner, on NFS too. */
static int make_key(struct arena *arena, const char *path)
{
    struct digest key;
    int r = folder_create(path_folder(arena, path));
    if (r < 0 || getentropy(&key, sizeof key) < 0)
        return r < 0 ? r : -errno;
    char *draft = arena_printf(arena, "%s.XXXXXX", path);
    AUTO_CLOSE const int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return -errno;
    const char *line = arena_printf(arena, "%s\n", digest_hex(arena, &key));
    r = fd_write_all(fd, line, strlen(line));
    if (r == 0 && (fsync(fd) < 0 || (link(draft, path) < 0 && errno != EEXIST)))
        r = -errno;
    unlink(draft);
    return r;
}

const char *secrets_find_own_key(struct arena *arena, const char **ret_path)
{
    const char *folder = settings_xdg_folder(arena, "XDG_CONFIG_HOME", ".config");
    const char *home = address_home(arena);
    if (!folder && !home)
        return "there is no home folder to keep a key in";
    const char *path = *ret_path = arena_printf(arena, "%s/accd/remote.key",
                                                folder ?: arena_printf(arena, "%s/.config", home));
    const int r = access(path, F_OK) == 0 ? 0 : make_key(arena, path);
    return r < 0 ? arena_printf(arena, "cannot make %s: %s", path, strerror(-r)) : NULL;
}

/* The form of AWS's own file. Unlike in accd.conf, a value has no quotes and no comment. */
static const char *read_credentials(struct arena *arena, const char *path, bool is_aws_file,
                                    struct credentials *ret)
{
#define FIELD(name)       \
    {                     \
#name, &ret->name \
    }
    const struct {
        const char *name;
        const char **value;
    } fields[] = {FIELD(token),
                  FIELD(user),
                  FIELD(password),
                  FIELD(aws_access_key_id),
                  FIELD(aws_secret_access_key),
                  FIELD(aws_session_token)};
#undef FIELD
    blob content = {0};
    const char *problem = secrets_read(arena, path, &content);
    if (problem)
        return problem;
    const char *profile = arena_printf(arena, "[%s]", getenv("AWS_PROFILE") ?: "default");
    bool is_wanted = true;
    for (char *rest = (char *)content.data; rest;) {
        char *line = string_trim(arena, strsep(&rest, "\n"));
        if (*line == '[')
            is_wanted = equals(line, profile);
        if (!is_wanted || strchr("[#;", *line))
            continue;
        const char *name = string_normalize(arena, strsep(&line, "="));
        size_t i = 0;
        while (i < COUNT_OF(fields) && !equals(fields[i].name, name))
            i++;
        if (line && i < COUNT_OF(fields))
            *fields[i].value = string_trim(arena, line);
        else if (!is_aws_file)
            return arena_printf(
                arena,
                "%s has a line that is not 'NAME = VALUE' for token, user, password, "
                "aws_access_key_id, aws_secret_access_key or aws_session_token",
                path);
    }
    return NULL;
}

static const char *find_aws_credentials(struct arena *arena, struct credentials *ret)
{
    const char *id = getenv("AWS_ACCESS_KEY_ID");
    if (id && *id) {
        *ret = (struct credentials){.aws_access_key_id = id,
                                    .aws_secret_access_key = getenv("AWS_SECRET_ACCESS_KEY"),
                                    .aws_session_token = getenv("AWS_SESSION_TOKEN")};
        return NULL;
    }
    const char *path = getenv("AWS_SHARED_CREDENTIALS_FILE")
                           ?: arena_printf(arena, "%s/.aws/credentials", address_home(arena) ?: "");
    return access(path, F_OK) == 0 ? read_credentials(arena, path, true, ret) : NULL;
}

static bool fits_header(struct arena *arena, const char *value)
{
    return !value || equals(value, string_inert(arena, value, ""));
}

const char *secrets_load_credentials(struct arena *arena, const struct address *address,
                                     struct credentials *ret)
{
    const char *file = address->credentials_file;
    const bool is_s3 = address->kind == ADDRESS_S3;
    struct credentials found = {0};
    const char *problem = file    ? read_credentials(arena, file, false, &found)
                          : is_s3 ? find_aws_credentials(arena, &found)
                                  : NULL;
    if (problem)
        return problem;
    if (is_s3 && (file || found.aws_access_key_id) &&
        !(found.aws_access_key_id && found.aws_secret_access_key))
        return "S3 needs both an access key's id and its secret";
    if (!is_s3 && file && !found.token && !(found.user && found.password))
        return arena_printf(arena, "%s needs a token, or a user and a password", file);
    if (!fits_header(arena, found.token) || !fits_header(arena, found.aws_access_key_id) ||
        !fits_header(arena, found.aws_session_token))
        return "the credentials have a control character";
    *ret = found;
    return NULL;
}
