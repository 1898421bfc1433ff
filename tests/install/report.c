#include "tests/install/report.h"

#include <jansson.h>

static void flatten(struct text *lines, const char *path, json_t *value)
{
    const char *key;
    size_t i;
    json_t *part;
    json_object_foreach(value, key, part) flatten(lines, format("%s.%s", path, key), part);
    json_array_foreach(value, i, part) flatten(lines, path, part);
    if (json_is_string(value)) {
        text_printf(lines, "%s=%s\n", path, json_string_value(value));
    } else if (!json_is_object(value) && !json_is_array(value)) {
        char scalar[32] = "";
        json_dumpb(value, scalar, sizeof scalar - 1, JSON_ENCODE_ANY);
        text_printf(lines, "%s=%s\n", path, scalar);
    }
}

const char *flat_json(int status, const char *command)
{
    const struct ran ran = run("%s 2>/dev/null", command);
    cr_expect_eq(ran.status, status, "'%s' gave %d:\n%s", command, ran.status, ran.output);
    json_t *root = json_loads(ran.output, 0, NULL);
    cr_assert_not_null(root, "'%s' printed no JSON:\n%s", command, ran.output);
    struct text lines = {.arena = &test_arena};
    flatten(&lines, "", root);
    json_decref(root);
    return text_string(&lines);
}
