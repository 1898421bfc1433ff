#include "base/settings.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/files.h"
#include "base/passwords.h"
#include "base/spelling.h"

#define PREFIX "ACCD_"
#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LARGEST_FILE = 1 << 20 };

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
static const struct unit *const units_of[] = {
    [SIZE] = size_units, [DURATION] = time_units, [COUNT] = no_units};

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
    rest += strspn(rest, BLANKS);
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
    const bool is_on = is_one_of(value, "1 yes true on");
    if (!is_on && !is_one_of(value, "0 no false off"))
        return "yes or no";
    *(bool *)field = is_on;
    return NULL;
}

static char *in_capitals(char *text)
{
    for (char *c = text; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c -= 'a' - 'A';
    return text;
}

static const char *variable_name(struct arena *arena, const char *key)
{
    return in_capitals(arena_printf(arena, PREFIX "%s", key));
}

static const struct setting *find_setting(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (equals(table[i].key, key))
            return &table[i];
    return NULL;
}

static const char *as_key(struct arena *arena, const char *name)
{
    const char *key = string_normalize(arena, name);
    return strncasecmp(key, PREFIX, strlen(PREFIX)) == 0 ? key + strlen(PREFIX) : key;
}

/* The key that a wrong key or variable is nearest to, or NULL. */
static const char *nearest_key(struct arena *arena, const char *name)
{
#define KEY(key, ...) #key,
    static const char *const keys[] = {SETTINGS(KEY) NULL};
#undef KEY
    return spelling_nearest(as_key(arena, name), keys);
}

static const char *not_a_setting(struct arena *arena, const char *name, const char *nearest)
{
    return arena_printf(arena, "'%s' is not a setting; %s", passwords_hidden(arena, name),
                        nearest ? arena_printf(arena, "did you mean '%s'?", nearest)
                                : "'accdctl config' lists them");
}

const char *settings_find_key(struct arena *arena, const char *name, const char **ret_key)
{
    const struct setting *setting = find_setting(as_key(arena, name));
    if (!setting)
        return not_a_setting(arena, name, nearest_key(arena, name));
    *ret_key = setting->key;
    return NULL;
}

struct load {
    struct arena *arena;
    struct settings *settings;
    const char *origins[COUNT_OF(table)];
    string_list errors;
    struct settings_survey *survey; /* or NULL */
};

/* `name` is the setting as it was written. Returns NULL, or what is wrong. */
static const char *set(struct load *load, const struct setting *setting, const char *name,
                       const char *value, const char *origin)
{
    /* In a file, a relative path would mean another place in each working folder. */
    const bool is_relative = origin[0] == '/' && setting->kind == PATH && *value &&
                             !starts_with_any(value, STRINGS("/", "~/"));
    const char *wanted =
        is_relative ? "an absolute path" : assign(load->arena, load->settings, setting, value);
    if (wanted)
        return arena_printf(load->arena, "%s must be %s, not '%s'", name, wanted,
                            passwords_hidden(load->arena, value));
    load->origins[setting - table] = origin;
    return NULL;
}

static bool starts_comment(const char *text)
{
    return *text == '#' || *text == ';';
}

/* Takes off the blanks, the quotes and a comment. */
static char *bare_value(char *value)
{
    const char *const written = value;
    value += strspn(value, BLANKS);
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    const char *rest = end ? end + 1 + strspn(end + 1, BLANKS) : NULL;
    if (rest && (!*rest || starts_comment(rest))) {
        *end = '\0';
        return value + 1;
    }
    for (end = value; *end && !(starts_comment(end) && end > written && strchr(BLANKS, end[-1]));)
        end++;
    while (end > value && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return value;
}

/* Not inih, whose limit of 200 bytes to a line only some builds let a caller raise. */
static const char *load_line(struct load *load, char *line, const char *origin)
{
    /* Text that is copied from a web page has them. */
    if (strstr(line, NO_BREAK_SPACE) && !strpbrk(line, "\"'"))
        line = string_replace(load->arena, line, NO_BREAK_SPACE, " ");
    line += strspn(line, BLANKS);
    if (!*line || starts_comment(line) || (*line == '[' && strchr(line, ']')))
        return NULL;
    const char *key = string_normalize(load->arena, strsep(&line, "=:"));
    if (!line)
        return "expected 'key = value'";
    const struct setting *setting = find_setting(key);
    return setting ? set(load, setting, key, bare_value(line), origin)
                   : not_a_setting(load->arena, key, nearest_key(load->arena, key));
}

static void load_file(struct load *load, const char *path)
{
    struct arena *arena = load->arena;
    struct text content = {.arena = arena};
    const int r = file_read(path, LARGEST_FILE, &content);
    if (load->survey) {
        PUSH(arena, load->survey->files, (struct settings_file){path, r == 0});
        if (r < 0 && r != -ENOENT && r != -ENOTDIR && r != -EFBIG)
            PUSH(arena, load->survey->warnings,
                 arena_printf(arena, "%s is ignored: %s", path, strerror(-r)));
    }
    if (r == -EFBIG)
        PUSH(arena, load->errors, arena_printf(arena, "%s is over 1 MiB", path));
    if (r < 0)
        return;
    if (strlen(content.data) < content.length) {
        PUSH(arena, load->errors, arena_printf(arena, "%s must be saved as UTF-8 text", path));
        return;
    }
    char *rest = string_replace(arena, content.data, "\r\n", "\n");
    rest += starts_with(rest, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\r\n");
        const char *origin = *line ? arena_printf(arena, "%s:%u", path, number) : path;
        const char *problem = load_line(load, line, origin);
        if (problem)
            PUSH(arena, load->errors, arena_printf(arena, "%s: %s", origin, problem));
    }
}

const char *settings_xdg_folder(struct arena *arena, const char *variable, const char *below_home)
{
    const char *folder = secure_getenv(variable);
    if (folder && folder[0] == '/')
        return folder;
    const char *home = secure_getenv("HOME");
    return home && home[0] == '/' ? arena_printf(arena, "%s/%s", home, below_home) : NULL;
}

static void load_all(struct load *load)
{
    struct arena *arena = load->arena;
    struct settings *settings = load->settings;
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assign(arena, settings, &table[i], "");
    load_file(load, "/etc/accd.conf");
    const uint64_t machines_hash = settings_daemon_hash(settings);
    const char *config = settings_xdg_folder(arena, "XDG_CONFIG_HOME", ".config");
    if (config)
        load_file(load, arena_printf(arena, "%s/accd/accd.conf", config));
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const char *name = variable_name(arena, table[i].key);
        const char *value = secure_getenv(name);
        const char *problem =
            value && *value ? set(load, &table[i], name, value, "environment") : NULL;
        if (problem)
            PUSH(arena, load->errors, problem);
    }
    settings->suits_system = !settings->socket && settings_daemon_hash(settings) == machines_hash;
}

const char *settings_load(struct arena *arena, struct settings *ret)
{
    struct load load = {arena, ret};
    load_all(&load);
    return load.errors.count > 0 ? load.errors.items[0] : NULL;
}

/* Those that accd's programs, tests and benchmark pass to each other, and that CMake reads. */
static bool has_other_use(const char *variable)
{
    return starts_with_any(variable, STRINGS("ACCD_TEST_", "ACCD_BENCH_")) ||
           is_one_of(variable, "ACCD_CC_DEVICE_OPTIONS ACCD_COMPANION ACCD_CUDA_DRIVER "
                               "ACCD_NVJITLINK ACCD_OPENCL_OUTPUT ACCD_RECORDER_LOG "
                               "ACCD_SUMMARY_FOLDER ACCD_ROOT accd_ROOT accd_DIR");
}

static void find_misspelt_variables(struct arena *arena, string_list *warnings)
{
    for (char **entry = environ; entry && *entry; entry++) {
        if (strncasecmp(*entry, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *name = arena_copy(arena, *entry, strcspn(*entry, "="));
        const char *key = nearest_key(arena, name);
        const char *nearest = key ? variable_name(arena, key) : NULL;
        if (!has_other_use(name) && !(nearest && equals(name, nearest)))
            PUSH(arena, *warnings, not_a_setting(arena, name, nearest));
    }
}

/* In the largest unit that keeps it exact. */
static const char *amount_text(struct arena *arena, uint64_t amount, const struct unit *units)
{
    const struct unit *best = NULL;
    for (; units->names && amount > 0; units++)
        if (amount % units->factor == 0 && (!best || units->factor > best->factor))
            best = units;
    const char *names = best ? best->names : "";
    return arena_printf(arena, "%" PRIu64 "%.*s", best ? amount / best->factor : 0,
                        (int)strcspn(names, " "), names);
}

static struct setting_state describe(const struct load *load, const struct setting *setting)
{
    struct arena *arena = load->arena;
    const void *field = (const char *)load->settings + setting->offset;
    struct setting_state state = {.key = setting->key,
                                  .variable = variable_name(arena, setting->key),
                                  .preset = setting->preset,
                                  .meaning = setting->meaning,
                                  .origin = load->origins[setting - table]};
    if (is_text(setting)) {
        const char *value = *(const char *const *)field;
        state.text = value ? passwords_hidden(arena, value) : "";
    } else if (setting->kind == FLAG) {
        state.form = SETTING_FLAG;
        state.number = *(const bool *)field;
        state.text = state.number ? "yes" : "no";
    } else {
        state.form = SETTING_NUMBER;
        state.number = *(const uint64_t *)field;
        state.text = amount_text(arena, state.number, units_of[setting->kind]);
        if (setting->kind == SIZE)
            state.text = in_capitals(arena_strdup(arena, state.text));
    }
    return state;
}

struct settings_survey settings_survey(struct arena *arena)
{
    struct settings_survey survey = {0};
    struct load load = {arena, &(struct settings){0}, .survey = &survey};
    load_all(&load);
    for (size_t i = 0; i < COUNT_OF(table); i++)
        PUSH(arena, survey.states, describe(&load, &table[i]));
    survey.errors = load.errors;
    find_misspelt_variables(arena, &survey.warnings);
    return survey;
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
        if (table[i].kind == URLS)
            hash = passwords_hash(hash, *(const char *const *)field);
        else if (is_text(&table[i]))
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
        text_printf(&rows, "| `%s` | `%s` | %s | %s | %s |\n", variable_name(arena, table[i].key),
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
