#!/bin/bash
# Trains on two machines with four GPUs each. Submit it again after a failure or a time limit, and
# it goes on from the last save:  sbatch trainer/slurm.sbatch RECIPE.toml RUN
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --requeue

srun --mpi=pmix --kill-on-bad-exit imrad train "$1" --out "$2" --resume
