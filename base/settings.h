/* Settings, from accd.conf and the environment. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"
#include "base/setting_table.h"

typedef const char *setting_PATH; /* absolute, or NULL when unset */
typedef const char *setting_COMMAND;
typedef const char *setting_URLS;  /* as written, so it may hold passwords */
typedef uint64_t setting_SIZE;     /* bytes */
typedef uint64_t setting_DURATION; /* milliseconds */
typedef uint64_t setting_COUNT;
typedef bool setting_FLAG;

struct settings {
#define FIELD(key, kind, ...) setting_##kind key;
    SETTINGS(FIELD)
#undef FIELD
    bool suits_system; /* no socket is named, and the DAEMON settings are the machine's */
};

/* One setting, as it may be shown. */
struct setting_state {
    const char *key;
    const char *variable;
    const char *preset;
    const char *meaning;
    const char *origin; /* "FILE:LINE" or "environment"; NULL for the default */
    enum { SETTING_TEXT, SETTING_NUMBER, SETTING_FLAG } form;
    const char *text; /* of any form, as a file would have it, but with no passwords */
    uint64_t number;
};

struct settings_file {
    const char *path;
    bool is_read;
};

struct settings_survey {
    VECTOR(struct setting_state) states;
    VECTOR(struct settings_file) files;
    string_list errors;
    string_list warnings; /* about what is ignored: misspelt variables and unreadable files */
};

/* Returns NULL, or a message that names the first bad setting and where it was set. The good ones
 * are loaded either way. */
const char *settings_load(struct arena *arena, struct settings *ret);
/* Loads them too, and tells all that a person may want to know. */
struct settings_survey settings_survey(struct arena *arena);
/* Takes a key or a variable's name. Returns NULL, or a message with the nearest real setting. */
const char *settings_find_key(struct arena *arena, const char *name, const char **ret_key);
/* Differs whenever a DAEMON setting does. */
uint64_t settings_daemon_hash(const struct settings *settings);
/* The rows of the manual's table. */
const char *settings_manual(struct arena *arena);
/* $variable, or $HOME/below_home, as the XDG specification has it. NULL if neither is set. */
const char *settings_xdg_folder(struct arena *arena, const char *variable, const char *below_home);
const char *settings_system_cache_folder(struct arena *arena, const struct settings *settings,
                                         uid_t user);
/* For options that are written like settings. */
bool settings_parse_size(struct arena *arena, const char *text, uint64_t *ret);
bool settings_parse_duration(struct arena *arena, const char *text, uint64_t *ret);
