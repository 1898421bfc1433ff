#include "base/settings.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>

#include "base/files.h"

enum kind { PATH, COMMAND, URLS, SIZE, DURATION, COUNT, FLAG };
enum whose { DAEMON, SERVICE, REQUEST };

static const struct setting {
    const char *key;
    enum kind kind;
    enum whose whose;
    const char *preset;
    const char *meaning;
    size_t offset;
} table[] = {
#define ROW(key, kind, whose, preset, meaning) \
    {#key, kind, whose, preset, meaning, offsetof(struct settings, key)},
    SETTINGS(ROW)
#undef ROW
};

static bool is_text(const struct setting *setting)
{
    return setting->kind == PATH || setting->kind == COMMAND || setting->kind == URLS;
}

struct unit {
    const char *names;
    uint64_t factor;
};

static const struct unit size_units[] = {
    {"b", 1},
    {"k kb kib", UINT64_C(1) << 10},
    {"m mb mib", UINT64_C(1) << 20},
    {"g gb gib", UINT64_C(1) << 30},
    {"t tb tib", UINT64_C(1) << 40},
    {NULL, 0},
};
static const struct unit time_units[] = {
    {"s sec", 1000}, {"ms", 1}, {"m min", 60000}, {"h", 3600000}, {"d", 86400000}, {NULL, 0},
};
static const struct unit no_units[] = {{"", 1}, {NULL, 0}};

/* A bare number is in the first unit. Not strtod: that follows the calling program's locale. */
static bool parse_amount(const char *text, const struct unit *units, uint64_t *ret)
{
    if (!isdigit((unsigned char)*text))
        return false;
    char *rest;
    double amount = (double)strtoull(text, &rest, 10);
    if (*rest == '.')
        for (uint64_t place = 10; isdigit((unsigned char)*++rest) && place < UINT32_MAX;
             place *= 10)
            amount += (*rest - '0') / (double)place;
    rest += strspn(rest, " ");
    while (*rest && units->names && !word_in(units->names, rest, strlen(rest)))
        units++;
    amount *= (double)units->factor;
    if (!units->names || amount > (double)(INT64_MAX / 2))
        return false;
    *ret = (uint64_t)amount;
    return true;
}

/* Returns NULL, or what the value should have been. */
static const char *assign(struct arena *arena, struct settings *settings,
                          const struct setting *setting, const char *value)
{
    void *field = (char *)settings + setting->offset;
    if (!*value)
        value = setting->preset;
    if (is_text(setting)) {
        const bool is_path =
            setting->kind == PATH || (setting->kind == COMMAND && strchr(value, '/'));
        const char *home = starts_with(value, "~/") ? secure_getenv("HOME") : NULL;
        value = home     ? arena_printf(arena, "%s%s", home, value + 1)
                : *value ? arena_strdup(arena, value)
                         : NULL;
        *(const char **)field = value && is_path ? path_absolute(arena, value) : value;
        return NULL;
    }
    value = string_normalize(arena, value);
    if (setting->kind == SIZE)
        return parse_amount(value, size_units, field) ? NULL : "a size such as 500M or 10G";
    if (setting->kind == DURATION)
        return parse_amount(value, time_units, field) ? NULL : "a time such as 30s or 5m";
    if (setting->kind == COUNT)
        return parse_amount(value, no_units, field) ? NULL : "a number";
    *(bool *)field = is_one_of(value, "1 yes true on");
    return *(bool *)field || is_one_of(value, "0 no false off") ? NULL : "yes or no";
}

static const char *variable_name(struct arena *arena, const struct setting *setting)
{
    char *name = arena_printf(arena, "ACCD_%s", setting->key);
    for (char *c = name; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c -= 'a' - 'A';
    return name;
}

struct file_load {
    struct arena *arena;
    struct settings *settings;
    const char *problem;
};

static int on_file_setting(void *data, const char *section, const char *key, const char *value)
{
    (void)section;
    struct file_load *load = data;
    const char *problem = arena_printf(load->arena, "'%s' is not a setting", key);
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (!equals(table[i].key, string_normalize(load->arena, key)))
            continue;
        /* A relative path would mean another place in each working folder. */
        const bool is_relative =
            table[i].kind == PATH && *value && !starts_with_any(value, STRINGS("/", "~/"));
        const char *wanted = is_relative ? "an absolute path"
                                         : assign(load->arena, load->settings, &table[i], value);
        if (!wanted)
            return 1;
        problem = arena_printf(load->arena, "%s must be %s, not '%s'", key, wanted, value);
    }
    if (!load->problem)
        load->problem = problem;
    return 0;
}

static const char *load_file(struct arena *arena, struct settings *settings, const char *path)
{
    struct text content = {.arena = arena};
    if (file_read(path, SIZE_MAX, &content) < 0)
        return NULL;
    /* inih takes an indented line for more of the value above it. */
    struct text unindented = {.arena = arena};
    for (char *rest = content.data, *line; (line = strsep(&rest, "\n"));)
        text_printf(&unindented, "%s\n", line + strspn(line, " \t"));
    struct file_load load = {arena, settings, NULL};
    const int line = ini_parse_string(unindented.data, on_file_setting, &load);
    if (line == 0)
        return NULL;
    return arena_printf(arena, "%s:%d: %s", path, line,
                        load.problem ? load.problem : "expected 'key = value'");
}

const char *settings_xdg_folder(struct arena *arena, const char *variable, const char *below_home)
{
    const char *folder = secure_getenv(variable);
    if (folder && folder[0] == '/')
        return folder;
    const char *home = secure_getenv("HOME");
    return home && home[0] == '/' ? arena_printf(arena, "%s/%s", home, below_home) : NULL;
}

const char *settings_load(struct arena *arena, struct settings *ret)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assign(arena, ret, &table[i], "");
    const char *problem = load_file(arena, ret, "/etc/accd.conf");
    const uint64_t machines_hash = settings_daemon_hash(ret);
    const char *config = settings_xdg_folder(arena, "XDG_CONFIG_HOME", ".config");
    if (!problem && config)
        problem = load_file(arena, ret, arena_printf(arena, "%s/accd/accd.conf", config));
    for (size_t i = 0; i < COUNT_OF(table) && !problem; i++) {
        const char *name = variable_name(arena, &table[i]);
        const char *value = secure_getenv(name);
        const char *wanted = value && *value ? assign(arena, ret, &table[i], value) : NULL;
        if (wanted)
            problem = arena_printf(arena, "%s must be %s, not '%s'", name, wanted, value);
    }
    ret->suits_system = !ret->socket && settings_daemon_hash(ret) == machines_hash;
    return problem;
}

const char *settings_system_cache_folder(struct arena *arena, const struct settings *settings,
                                         uid_t user)
{
    return arena_printf(arena, "%s/%u", settings->system_cache_dir, user);
}

uint64_t settings_daemon_hash(const struct settings *settings)
{
    uint64_t hash = FNV_START;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const void *field = (const char *)settings + table[i].offset;
        if (table[i].whose != DAEMON)
            continue;
        if (is_text(&table[i]))
            hash = fnv_add_string(hash, *(const char *const *)field);
        else
            hash = fnv_add(hash, field, table[i].kind == FLAG ? sizeof(bool) : sizeof(uint64_t));
    }
    return hash;
}

const char *settings_manual(struct arena *arena)
{
    static const char *const owners[] = {
        [DAEMON] = "daemon", [SERVICE] = "service", [REQUEST] = "request"};
    struct text rows = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        text_printf(&rows, "| `%s` | `%s` | %s | %s | %s |\n", variable_name(arena, &table[i]),
                    table[i].key, table[i].preset, owners[table[i].whose], table[i].meaning);
    return rows.data;
}

bool settings_parse_size(struct arena *arena, const char *text, uint64_t *ret)
{
    return parse_amount(string_normalize(arena, text), size_units, ret);
}

bool settings_parse_duration(struct arena *arena, const char *text, uint64_t *ret)
{
    return parse_amount(string_normalize(arena, text), time_units, ret);
}
