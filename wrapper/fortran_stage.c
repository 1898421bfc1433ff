#include "wrapper/command.h"
#include "wrapper/stages.h"
int fortran_stage_run(struct arena *arena, char **words)
{
    (void)arena;
    command_exec_words(words);
}
