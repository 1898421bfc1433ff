/* What the end of a transfer means for its operation. */
#pragma once

#include <curl/curl.h>

#include "remote/transport.h"

void answer_from_error(struct operation *operation, CURLcode code, const char *message);
void answer_from_status(struct operation *operation, bool is_s3, long status, const char *body);
