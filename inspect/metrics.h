/* The figures in Prometheus's text format. */
#pragma once

#include "inspect/figures.h"

void metrics_print(const struct figures *figures);
