/* Entries as several commands print them. */
#pragma once

#include "inspect/session.h"

/* Without those that have gone meanwhile. */
typedef VECTOR(struct listing) listing_list;
listing_list listings_get(id_list ids);

json_t *listing_as_json(const struct listing *listing);
json_t *listings_as_json(listing_list listings);
void listings_print(listing_list listings);
/* Not inert. */
const char *listing_title(const struct listing *listing);
