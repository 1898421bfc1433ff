#!/bin/bash
# Each node compiles a kernel once, however many ranks want it:  sbatch job.sbatch python train.py
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
set -eu
module use '@PREFIX@/share/modulefiles'
module load accd

# After srun, so that it is the ranks that get the preload.
srun accdctl run -- "$@"
srun --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 --label accdctl stats
