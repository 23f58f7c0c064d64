#!/usr/bin/env bash
# Runs `probe index` or `probe eval` as a Slurm job array, one shard a task. See docs/clusters.md.
#
#   sbatch --array=1-8 shards.sbatch index /shared/videos
#
#SBATCH --job-name=probe
#SBATCH --array=1-4
#SBATCH --cpus-per-task=4
#SBATCH --mem=6G
#SBATCH --requeue
#SBATCH --output=probe-%A-%a.log
#SBATCH --open-mode=append
set -euo pipefail

if ((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1 != SLURM_ARRAY_TASK_COUNT)); then
    echo "--array must be one unbroken range, such as 1-8" >&2
    exit 2
fi
shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$SLURM_ARRAY_TASK_COUNT

# A task that is requeued or submitted again may have lost a server or a disk as it ended.
if [[ ${1:-} == eval && " $* " != *" --retry-failed "* ]]; then
    set -- "$@" --retry-failed
fi
exec probe "$@" --shard "$shard"
