/* One line for each time, with a dot on a logarithmic axis: bars would need a zero. The chart has
 * a background of its own, so it stays readable whichever theme a page believes it has. */
#include "bench/chart.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "base/files.h"

enum {
    WIDTH = 820,
    MARGIN = 20,
    AXIS_LEFT = 260,
    AXIS_RIGHT = 720,
    TOP = 62,
    LINE_HEIGHT = 19,
    GROUP_GAP = 9,
    TEXT_DROP = 4, /* from the middle of a line to its baseline */
};

static const char style[] =
    "<style>\n"
    "text { font: 13px -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }\n"
    ".card { fill: #fff; stroke: #d1d9e0 } .grid { stroke: #e4e8ec } .strong { font-weight: bold "
    "}\n"
    ".peer { fill: #59636e } .accd { fill: #0969da; font-weight: bold }\n"
    ".lead { stroke: #8c959f; stroke-dasharray: 1 3 }\n"
    "@media (prefers-color-scheme: dark) {\n"
    "text { fill: #f0f6fc } .card { fill: #0d1117; stroke: #3d444d } .grid { stroke: #262c36 }\n"
    ".peer { fill: #9198a1 } .accd { fill: #4493f8 }\n}\n</style>\n";

struct chart {
    struct text lines;
    int first_decade, last_decade;
    int y;
};

static double x_of(const struct chart *chart, double us)
{
    return AXIS_LEFT + (AXIS_RIGHT - AXIS_LEFT) * (log10(us) - chart->first_decade) /
                           (chart->last_decade - chart->first_decade);
}

static void add_text(struct text *svg, const char *class, const char *anchor, double x, int y,
                     const char *words)
{
    text_printf(svg, "<text class=\"%s\" text-anchor=\"%s\" x=\"%.0f\" y=\"%d\">%s</text>\n", class,
                anchor, x, y + TEXT_DROP, words);
}

static void add_time(struct chart *chart, const char *class, const char *name, double us,
                     const char *remark)
{
    struct text *svg = &chart->lines;
    const double x = x_of(chart, us);
    chart->y += LINE_HEIGHT;
    add_text(svg, class, "end", AXIS_LEFT - 10, chart->y, name);
    text_printf(svg, "<path class=\"lead\" d=\"M%d %dH%.0f\"/>\n", AXIS_LEFT, chart->y, x);
    text_printf(svg, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%d\" r=\"5\"/>\n", class, x, chart->y);
    add_text(svg, class, "start", x + 10, chart->y, format_amount(svg->arena, us, MICROSECONDS));
    add_text(svg, class, "end", WIDTH - MARGIN, chart->y, remark);
}

static void add_row(struct chart *chart, const struct row *row, bool starts_group)
{
    if (starts_group) {
        chart->y += LINE_HEIGHT + GROUP_GAP;
        add_text(&chart->lines, "strong", "start", MARGIN, chart->y, row->chart_group);
        add_time(chart, "accd", "accd", row->accd, "");
    }
    add_time(chart, "peer", row->peer_name, row->peer,
             format_ratio(chart->lines.arena, row->peer / row->accd));
}

static void add_axis(const struct chart *chart, struct text *svg)
{
    static const char *const units[] = {"µs", "ms", "s"};
    for (int decade = chart->first_decade; decade <= chart->last_decade; decade++) {
        const double x = x_of(chart, pow(10, decade));
        const int unit = (decade >= 3) + (decade >= 6);
        text_printf(svg, "<path class=\"grid\" d=\"M%.0f %dV%d\"/>\n", x, TOP + 12, chart->y + 10);
        add_text(svg, "peer", "middle", x, TOP,
                 arena_printf(svg->arena, "%.0f %s", pow(10, decade - 3 * unit), units[unit]));
    }
    add_text(svg, "peer", "end", WIDTH - MARGIN, TOP, "÷ accd");
}

void chart_write(const row_list *rows, const char *path)
{
    AUTO_ARENA struct arena arena = {0};
    double least = INFINITY;
    double most = 0;
    FOR_EACH(row, *rows)
        if (row->chart_group) {
            least = fmin(least, fmin(row->accd, row->peer));
            most = fmax(most, fmax(row->accd, row->peer));
        }
    if (most == 0)
        return;
    /* The last decade leaves room for the label beside the slowest dot. */
    struct chart chart = {{.arena = &arena}, (int)log10(least), (int)ceil(log10(most * 2)), TOP};
    const char *group = "";
    FOR_EACH(row, *rows)
        if (row->chart_group) {
            add_row(&chart, row, !equals(group, row->chart_group));
            group = row->chart_group;
        }

    const char *title = "Time to get a compiled kernel (logarithmic; further left is faster)";
    const int height = chart.y + MARGIN + 4;
    struct text svg = {.arena = &arena};
    text_printf(&svg,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                "viewBox=\"0 0 %d %d\" role=\"img\">\n<title>%s</title>\n%s"
                "<rect class=\"card\" x=\".5\" y=\".5\" width=\"%d\" height=\"%d\" rx=\"6\"/>\n",
                WIDTH, height, WIDTH, height, title, style, WIDTH - 1, height - 1);
    add_text(&svg, "strong", "start", MARGIN, MARGIN + 6, title);
    add_axis(&chart, &svg);
    text_printf(&svg, "%s</svg>\n", chart.lines.data);
    if (file_write(path, svg.data, svg.length) < 0)
        errx(EXIT_FAILURE, "cannot write %s", path);
}
