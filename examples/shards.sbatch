#!/bin/sh
# Runs one shard of a samebits command in each task of a Slurm job array. See docs/campaigns.md.
#
#   sbatch --array=1-16 --cpus-per-task=8 examples/shards.sbatch FOLDER verify --all
#   samebits merge FOLDER/*.json
#
# To run only some shards again, say how many there are: SHARDS=16 sbatch --array=3,7 ...
#
#SBATCH --job-name=samebits
#SBATCH --output=samebits-%A-%a.log
set -eu

shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
folder=${1:?give a folder for the reports, and then a samebits command}
shift
mkdir -p -- "$folder"

# Where Slurm does not confine a task to its CPUs, it would otherwise take the whole node's.
export RAYON_NUM_THREADS="${SLURM_CPUS_PER_TASK:-1}"
exec "${SAMEBITS:-samebits}" "$@" \
    --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" --json="$folder/$shard.json"
