/* The chart of the README. */
#pragma once

#include "bench/report.h"

/* Draws the rows that have a chart group, as an SVG file. */
void chart_write(const row_list *rows, const char *path);
