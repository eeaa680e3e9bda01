#!/bin/bash
# A model for each seed. Submit it again to finish those that ran out of time.
#SBATCH --array=1-10
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00

mkdir -p run
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    rbm train data.npy --config long.toml --seed "$SLURM_ARRAY_TASK_ID" \
    --out "run/seed-$SLURM_ARRAY_TASK_ID.safetensors" --resume
