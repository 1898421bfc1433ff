#include "inspect/listings.h"

listing_list listings_get(id_list ids)
{
    listing_list listings = {0};
    struct listing listing;
    FOR_EACH(id, ids)
        if (must(catalog_get(session_need_store(), &lasting, *id, &listing)))
            PUSH(&lasting, listings, listing);
    return listings;
}

json_t *listing_as_json(const struct listing *listing)
{
    const struct label *label = &listing->label;
    return json_pack("{ss so so so sb so so so so so sb}", "entry", listing->entry_name, "name",
                     json_text(label->name), "toolchain", json_text(label->toolchain), "arch",
                     json_text(label->arch), "failed", label->failed, "compile_us",
                     json_count(listing->compile_us), "bytes", json_count(listing->size), "hits",
                     json_count(listing->hits), "made", json_time(listing->made_ns), "used",
                     json_time(listing->used_ns), "recorded", listing->is_recorded);
}

json_t *listings_as_json(listing_list listings)
{
    json_t *list = json_array();
    FOR_EACH(listing, listings)
        json_array_append_new(list, listing_as_json(listing));
    return list;
}

const char *listing_title(const struct listing *listing)
{
    const char *name =
        text_or(listing->label.name, listing->made_ns ? "(unnamed)" : "(not recorded)");
    return listing->label.failed ? formatted("%s (compile error)", name) : name;
}

void listings_print(listing_list listings)
{
    struct table table = {"lrrrrlll"};
    table_add(&table,
              STRINGS("Entry", "Cost", "Size", "Hits", "Used", "Arch", "Toolchain", "Name"));
    FOR_EACH(listing, listings)
        table_add(&table, STRINGS(listing->entry_name, duration_text(listing->compile_us),
                                  bytes_text(listing->size), number_text(listing->hits),
                                  age_text(listing->used_ns), text_or(listing->label.arch, "-"),
                                  text_or(listing->label.toolchain, "-"), listing_title(listing)));
    if (listings.count > 0)
        table_print(&table);
}
