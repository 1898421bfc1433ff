/* The options that several commands take. */
#pragma once

#include <argp.h>

#include "inspect/session.h"

/* A command's own keys start here. */
enum { FIRST_OWN_OPTION = 0x200 };

extern struct common_options {
    bool as_json;
    struct selection selection;
    string_list entries; /* by name */
    bool has_choice;
} common_options;

/* --json */
extern const struct argp_child json_option[];
/* That, and the options and arguments that choose entries. */
extern const struct argp_child choice_options[];

/* Those that were named and that the options match. A `limit` of 0 is none. */
id_list options_chosen_entries(enum order order, uint64_t limit);
/* Ends the command unless exactly one entry's name starts so. */
int64_t options_find_entry(const char *start);
uint64_t options_parse_count(struct argp_state *state, const char *option, const char *value);
