# shellcheck shell=sh
# Runs the worker, and queues this task again if its time ran out first. A worker that finds no work left exits by
# itself, which ends the chain.
out_of_time=
run_worker &
worker=$!
trap 'out_of_time=yes; kill -USR1 $worker' USR1
trap 'out_of_time=; kill -TERM $worker' TERM
# A signal ends the wait early, while the worker is still handing its jobs back.
while
    wait $worker
    status=$?
    kill -0 $worker 2>/dev/null
do :; done
[ -n "$out_of_time" ] || exit $status
# Without this, a coordinator that has gone for good would keep the task coming back for ever.
ask_coordinator >/dev/null || exit
echo "The time limit is near and work is left, so this task queues itself again." >&2
# The last task's own job id is the whole array's.
exec scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
