#include "wrapper/failure.h"

#include <stdlib.h>

#include "base/text.h"
#include "cli/output.h"

void fail(int status, const char *format, ...)
{
    static struct arena arena;
    struct text message = {.arena = &arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    output_message(arena_printf(&arena, "accd-cc: error: %s\n", message.data));
    exit(status);
}
