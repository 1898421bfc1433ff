#include "bench/parts/project.h"

#include <err.h>
#include <stdlib.h>

#include "base/files.h"
#include "bench/inputs.h"

enum { FILES = 20, SOLVERS_IN_A_FILE = 16, BOUND_ROUTINES = 4 };

/* In these, @ stands for a number. */
struct language {
    const char *name, *compiler, *extension, *shared_file;
    const char *shared_start, *routine, *shared_end;
    const char *file_start, *solver, *file_end, *main;
};

#define C_ROUTINE                                                              \
    "#ifdef UNBOUND\n#pragma acc routine seq\n#else\n#pragma acc routine seq " \
    "bind(\"tuned@\")\n#endif\n"                                               \
    "static inline float flux@(float x) { return x / (@ + 1 + x * x); }\n"
#define C_SWEEP                                                                                    \
    "for (int step = 0; step < 100 && change > 1e-6; step++) {\nchange = 0;\n"                     \
    "#pragma acc parallel loop collapse(2) reduction(+:change) copyin(u[:n*n]) copyout(v[:n*n])\n" \
    "for (int i = 1; i < n - 1; i++)\nfor (int j = 1; j < n - 1; j++) {\n"                         \
    "const float *c = u + i * n + j;\nfloat next = flux0(c[-1]) + flux1(c[1]) + flux2(c[-n]) + "   \
    "flux3(c[n] * @);\n"                                                                           \
    "v[i * n + j] = next / 4;\nchange += fabsf(next / 4 - *c);\n}\n"                               \
    "for (int i = 0; i < n * n; i++)\nu[i] = i % (@ + 2) ? v[i] : (u[i] + v[i]) / 2;\n"

static const struct language languages[] = {
    {"C", "gcc", "c", "shared.h",
     "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n", C_ROUTINE,
     "", "#include \"shared.h\"\n",
     "double solve@(float *u, int n) {\nfloat *v = calloc(n * n, sizeof *v);\ndouble change = "
     "1;\n" C_SWEEP
     "if (step % 10 == 0)\nprintf(\"%d: %g\\n\", step, change);\n}\nfree(v);\nreturn change;\n}\n",
     "", "int main(void) { return 0; }\n"},
    {"C++", "g++", "cpp", "shared.h",
     "#include <algorithm>\n#include <cmath>\n#include <iostream>\n#include <map>\n#include "
     "<vector>\n",
     C_ROUTINE, "", "#include \"shared.h\"\n",
     "std::map<int, double> solve@(std::vector<float> &grid, int n) {\nstd::vector<float> "
     "next(grid.size());\n"
     "std::map<int, double> history;\nfloat *u = grid.data(), *v = next.data();\ndouble change = "
     "1;\n" C_SWEEP "history[step] = change;\n}\nstd::sort(next.begin(), next.end());\nstd::cout "
     "<< next.back() << '\\n';\nreturn history;\n}\n",
     "", "int main() {}\n"},
    {"Fortran", "gfortran", "F90", "shared.F90", "module shared\ncontains\n",
     "real function flux@(x)\n#ifdef UNBOUND\n!$acc routine seq\n#else\n!$acc routine seq "
     "bind(\"tuned@\")\n#endif\nflux@ = x / (@ + 1 + x * x)\nend function\n",
     "end module\n", "module part@\nuse shared\ncontains\n",
     "subroutine solve@(u, n)\nreal u(n, n), v(n, n)\ndo k = 1, 100\nchange = 0\n"
     "!$acc parallel loop collapse(2) reduction(+:change) copyin(u) copyout(v)\ndo j = 2, n - "
     "1\ndo i = 2, n - 1\n"
     "v(i, j) = (flux0(u(i - 1, j)) + flux1(u(i + 1, j)) + flux2(u(i, j - 1)) + flux3(u(i, j + 1) "
     "* @)) / 4\n"
     "change = change + abs(v(i, j) - u(i, j))\nend do\nend do\nu = merge(v, (u + v) / 2, u > @)\n"
     "if (mod(k, 10) == 0) print *, k, change\nif (change < 1e-6) exit\nend do\nend subroutine\n",
     "end module\n", "end\n"},
};

static void put(const struct project *project, const char *name, struct text *text)
{
    if (file_write(arena_printf(text->arena, "%s/%s", project->folder, name), text->data,
                   text->length) < 0)
        errx(EXIT_FAILURE, "cannot write %s", name);
    text->length = 0;
}

static struct project create(struct arena *arena, const struct language *language)
{
    struct project project = {arena_printf(arena, "%s, %d files with %d compute regions",
                                           language->name, FILES, FILES * SOLVERS_IN_A_FILE),
                              language->compiler, language->compiler};
    folder_create(arena_printf(arena, "%s/plain", project.folder));
    folder_create(arena_printf(arena, "%s/bound", project.folder));
    struct text text = {.arena = arena};
    add_numbered(
        &text,
        "extern \"C\" __device__ float tuned@(float x) { return __fdividef(x, @ + 1 + x * x); }\n",
        0, BOUND_ROUTINES);
    put(&project, "tuned.cu", &text);
    text_puts(&text, language->shared_start);
    add_numbered(&text, language->routine, 0, BOUND_ROUTINES);
    text_puts(&text, language->shared_end);
    put(&project, language->shared_file, &text);
    if (ends_with(language->shared_file, language->extension))
        PUSH(arena, project.files, language->shared_file);
    for (unsigned i = 0; i < FILES; i++) {
        add_numbered(&text, language->file_start, i, 1);
        add_numbered(&text, language->solver, i * SOLVERS_IN_A_FILE, SOLVERS_IN_A_FILE);
        text_printf(&text, "%s%s", language->file_end, i == 0 ? language->main : "");
        PUSH(arena, project.files, arena_printf(arena, "part%u.%s", i, language->extension));
        put(&project, project.files.items[project.files.count - 1], &text);
    }
    return project;
}

project_list projects_create(struct arena *arena)
{
    project_list projects = {0};
    for (size_t i = 0; i < COUNT_OF(languages); i++)
        PUSH(arena, projects, create(arena, &languages[i]));
    return projects;
}
