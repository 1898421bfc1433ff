# Programs that check their own results: the bound ones on a GPU, and the unbound ones on the host.
# Replaced bodies have constants from 1000.5 up, and targets from 2000.5 up.
#   make -f PATH/Makefile     builds them in the working folder, with the accd-cc on the path
here := $(dir $(lastword $(MAKEFILE_LIST)))
VPATH = $(here) $(here)../../../examples/nbody
OPTIMIZE = -O2
FLAGS = $(OPTIMIZE) -fopenacc -foffload=nvptx-none -Wall -Wextra -Werror
COMPILE = $(FLAGS) -fPIC -I$(here)include -DSCALE=2 -MD -MP -c

all: c cxx fortran libbound.so libplain.so nbody nbody-unbound nbody-fortran nbody-fortran-unbound

c: routines.o statics.o host_only.o libtargets.a
	accd-cc gcc $(FLAGS) -no-pie $(filter %.o,$^) -L. -ltargets -o $@
cxx: overloads.o overloaded_targets.o
	accd-cc g++ $(FLAGS) -no-pie $^ -o $@
fortran: procedures.o fixed.o user.o fortran_targets.o
	accd-cc gfortran $(FLAGS) -no-pie $^ -o $@
user.o: procedures.o
libtargets.a: targets.o more_targets.o
	accd-cc ar rcs $@ $^
libbound.so: library.o more_targets.o
	accd-cc gcc $(FLAGS) -shared $^ -o $@
# Without accd-cc, GCC needs to be told about libm, and to keep away from CUDA 13's ptxas.
libplain.so: library.c
	gcc $(FLAGS) -DUNBOUND -fPIC -shared $< -lm '-foffload-options=-lm -Wa,--no-verify' -o $@
# GCC 12 crashes in that pass on a routine that returns a small struct.
%-unbound: private FLAGS += -DUNBOUND -foffload-options=-fdisable-tree-nrv
nbody nbody-unbound: nbody.c pull.o
	accd-cc gcc $(FLAGS) -no-pie $^ -o $@
nbody-fortran nbody-fortran-unbound: nbody.F90 pull.o
	mkdir -p $@.modules
	accd-cc gfortran $(FLAGS) -J$@.modules -no-pie $^ -o $@

%.o: %.c
	accd-cc gcc $(COMPILE) $<
%.o: %.cu
	accd-cc gcc $(COMPILE) $<
%.o: %.cpp
	accd-cc g++ $(COMPILE) $<
%.o: %.F90
	accd-cc gfortran $(COMPILE) $<
%.o: %.f
	accd-cc gfortran $(FLAGS) -c $<

%.o: %.mod

-include *.d
