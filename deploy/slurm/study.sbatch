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
export COPPICE_TOKEN COPPICE_COORDINATOR=http://127.0.0.1:$port

coppice serve --listen "0.0.0.0:$port" --database-url "sqlite:$out/coppice.db" &
coordinator=$!
trap 'kill $coordinator; wait $coordinator' EXIT
deadline=$((SECONDS + 600))
until coppice status >/dev/null 2>&1; do
    kill -0 $coordinator
    # This last try says what is wrong, and ends the job.
    [ $SECONDS -lt $deadline ] || coppice status
    sleep 1
done

coppice submit "$study"

# A node's name in Slurm need not resolve, so the workers use the address from which srun reached them.
start_workers() {
    # shellcheck disable=SC2016
    COPPICE_TOKEN=$(coppice launch token) srun --kill-on-bad-exit=0 --cpus-per-task "${SLURM_CPUS_PER_TASK:-1}" \
        sh -c 'exec "$0" worker --exit-when-idle --coordinator "$SLURM_LAUNCH_NODE_IPADDR:$1"' \
        "$(command -v coppice)" "$port"
}
jobs_have_ended() {
    coppice status --json -- "$name" | grep -E '"analysing": true|"state": "finished"' >/dev/null
}

# srun fails if one trainer was killed for memory, though its worker went on. So only the study says what is left.
for _ in 1 2 3; do
    start_workers || true
    ! jobs_have_ended || break
done

status=0
if jobs_have_ended; then
    # This waits for the analysis. A study with failed jobs is exported too, and then fails the job.
    coppice submit "$study" --wait || status=$?
else
    echo "The workers ended with jobs left, so the outputs are partial." >&2
    coppice status -- "$name" >&2
    status=1
fi
coppice export --out "$out" -- "$name"
exit $status
