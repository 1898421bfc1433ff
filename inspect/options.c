#include "inspect/options.h"

#include <errno.h>
#include <stdlib.h>

#include "inspect/listings.h"

enum { NAMES_SUGGESTED = 4 };
enum {
    OPTION_JSON = 0x100,
    OPTION_NAME,
    OPTION_TOOLCHAIN,
    OPTION_ARCH,
    OPTION_USED_WITHIN,
    OPTION_UNUSED_FOR,
};

struct common_options common_options;

static error_t parse_json(int key, char *value, struct argp_state *state)
{
    (void)value, (void)state;
    common_options.as_json |= key == OPTION_JSON;
    return key == OPTION_JSON ? 0 : ARGP_ERR_UNKNOWN;
}

static int64_t time_ago(struct argp_state *state, const char *value)
{
    uint64_t milliseconds = 0;
    /* Whoever prunes what is unused for "30" means days, and a setting would take it for seconds.
     */
    if (!value[strspn(value, "0123456789. \t")] ||
        !settings_parse_duration(&lasting, value, &milliseconds))
        argp_error(state, "'%s' is not a time such as 30m, 12h or 7d", inert(value));
    const int64_t now_ns = clock_ns(CLOCK_REALTIME);
    return milliseconds < (uint64_t)(now_ns / NS_PER_MS)
               ? now_ns - (int64_t)milliseconds * NS_PER_MS
               : 1;
}

static error_t parse_choice(int key, char *value, struct argp_state *state)
{
    struct selection *selection = &common_options.selection;
    if (key == OPTION_NAME)
        selection->name = value;
    else if (key == OPTION_TOOLCHAIN)
        selection->toolchain = value;
    else if (key == OPTION_ARCH)
        selection->arch = string_normalize(&lasting, value);
    else if (key == OPTION_USED_WITHIN)
        selection->used_after_ns = time_ago(state, value);
    else if (key == OPTION_UNUSED_FOR)
        selection->used_before_ns = time_ago(state, value);
    else if (key == ARGP_KEY_ARG)
        PUSH(&lasting, common_options.entries, value);
    else
        return ARGP_ERR_UNKNOWN;
    common_options.has_choice = true;
    return 0;
}

static const struct argp json_parser = {
    (const struct argp_option[]){{"json", OPTION_JSON, NULL, 0, "Print the outcome as JSON", 0},
                                 {0}},
    parse_json};

static const struct argp choice_parser = {
    (const struct argp_option[]){
        {"name", OPTION_NAME, "PATTERN", 0, "The program's name matches, as in 'gemm*'", 0},
        {"toolchain", OPTION_TOOLCHAIN, "PATTERN", 0, "The compiler matches, as in 'NVRTC 12*'", 0},
        {"arch", OPTION_ARCH, "PATTERN", 0, "The architecture matches, as in sm_90 or 'gfx*'", 0},
        {"used-within", OPTION_USED_WITHIN, "TIME", 0, "Made or hit in the last TIME, such as 7d",
         0},
        {"unused-for", OPTION_UNUSED_FOR, "TIME", 0, "Neither made nor hit in the last TIME", 0},
        {0}},
    parse_choice};

const struct argp_child json_option[] = {{&json_parser}, {0}};
const struct argp_child choice_options[] = {
    {&json_parser},
    {&choice_parser, 0, "Take only the entries for which all of these hold:", 1},
    {0}};

static const char *some_names(id_list ids)
{
    ids.count = ids.count < NAMES_SUGGESTED ? ids.count : NAMES_SUGGESTED;
    const listing_list listings = listings_get(ids);
    string_list names = {0};
    FOR_EACH(listing, listings)
        PUSH(&lasting, names, listing->entry_name);
    return string_join(&lasting, &names, " or ");
}

int64_t options_find_entry(const char *start)
{
    id_list ids = {0};
    const int r = catalog_find(session_need_store(), &lasting, start, &ids);
    if (r == -EINVAL)
        fail("'%s' is not an entry: give at least %d characters from the first column of "
             "'accdctl list'",
             start, SHORTEST_ENTRY_NAME);
    must(r);
    if (ids.count == 0)
        fail("there is no entry %s; 'accdctl list' shows those in the cache", start);
    /* A whole name is all but unique, and has no more to give. */
    if (ids.count > 1 && strlen(start) < ENTRY_NAME_LENGTH)
        fail("%zu entries start with %s; give more of the name, as in %s", ids.count, start,
             some_names(ids));
    return ids.items[ids.count - 1];
}

id_list options_chosen_entries(enum order order, uint64_t limit)
{
    id_list named = {0};
    FOR_EACH(name, common_options.entries)
        PUSH(&lasting, named, options_find_entry(*name));
    id_list ids = {0};
    must(catalog_select(session_need_store(), &lasting, &common_options.selection, order,
                        named.count > 0 ? 0 : limit, &ids));
    if (named.count == 0)
        return ids;
    id_list both = {0};
    FOR_EACH(id, ids) {
        bool is_named = false;
        FOR_EACH(each, named)
            is_named |= *each == *id;
        if (is_named && (limit == 0 || both.count < limit))
            PUSH(&lasting, both, *id);
    }
    return both;
}

uint64_t options_parse_count(struct argp_state *state, const char *option, const char *value)
{
    if (!*value || value[strspn(value, "0123456789")])
        argp_error(state, "%s takes a number, not '%s'", option, inert(value));
    const unsigned long long count = strtoull(value, NULL, 10);
    return count < INT32_MAX ? count : INT32_MAX;
}
