#!/bin/bash
# One run, in as many time limits as it takes.
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

mkdir -p run
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    rbm train data.npy --config long.toml --out run/model.safetensors --resume
status=$?

# 128 + SIGUSR1: the time was nearly up, and the run has written a checkpoint.
if [ "$status" -eq 138 ]; then scontrol requeue "$SLURM_JOB_ID"; fi
exit "$status"
