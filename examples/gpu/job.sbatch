#!/bin/bash
# Ask for CPUs with --cpus-per-gpu. Launchers such as submitit read --ntasks as a number of processes.
#SBATCH --gpus=2
#SBATCH --cpus-per-gpu=6
echo "$SLURM_CPUS_ON_NODE CPUs for GPUs $CUDA_VISIBLE_DEVICES"
