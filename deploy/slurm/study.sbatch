#!/bin/bash
# A whole study inside one allocation, for nodes that cannot reach the lab's network:
#
#   sbatch --nodes 4 --cpus-per-task 16 --time 8:00:00 study.sbatch STUDY.toml NAME OUT
#
# NAME is the study's name in its file. If time runs out, the same command goes on from the database in OUT.
#SBATCH --job-name=coppice-study
#SBATCH --ntasks-per-node=1
#SBATCH --open-mode=append
set -euo pipefail
study=$1 name=$2 out=${3:?usage: sbatch study.sbatch STUDY.toml NAME OUT}
mkdir -p "$out"

# Two such jobs on one node need two ports.
port=$((20000 + SLURM_JOB_ID % 10000))
COPPICE_TOKEN=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export COPPICE_TOKEN COPPICE_COORDINATOR=http://$HOSTNAME:$port

coppice serve --listen "0.0.0.0:$port" --database-url "sqlite:$out/coppice.db" &
coordinator=$!
trap 'kill $coordinator; wait $coordinator' EXIT
until coppice status >/dev/null 2>&1; do
    kill -0 $coordinator
    sleep 1
done

coppice submit "$study"
COPPICE_TOKEN=$(coppice launch token) \
    srun --cpus-per-task "${SLURM_CPUS_PER_TASK:-1}" "$(command -v coppice)" worker --exit-when-idle

# This waits for the analysis. A study with failed jobs is exported too, and then fails the job.
status=0
coppice submit "$study" --wait || status=$?
coppice export "$name" --out "$out"
exit $status
