/* The rules of OpenACC 3.3, section 2.15.1, about what routines contain and who calls them. */
#pragma once

#include "directives/program.h"

/* Comes after reach_prune. */
void bodies_check(struct program *program);
