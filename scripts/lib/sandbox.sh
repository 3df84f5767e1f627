# shellcheck shell=bash disable=SC2154,SC2164
# What the checks in scripts/check share. Each runs, as root, in namespaces of its own: with a private network,
# /etc, /home, /run and /tmp. So its users and daemons cannot be seen from the machine, and end with it.

coordinator=head:7420

# Runs the calling script again inside the sandbox. The arguments are programs that it needs, as PROGRAM:PACKAGE.
enter_sandbox() {
    local need
    if [ $$ != 1 ]; then
        is_root || die "this check must run as root, on Linux"
        for need in ip:iproute2 "$@"; do
            have "${need%:*}" || die "this check needs ${need%:*}. Install ${need#*:}."
        done
        build_binary
        exec unshare --mount --pid --net --uts --fork --mount-proc --kill-child env "binary=$binary" bash "$0"
    fi
    # The checkout may be in a folder that is about to be covered.
    exec 7<"$binary"
    cd "$checkout"
    mount -t tmpfs -o mode=755 tmpfs /run
    mkdir -p /run/check/{bin,etc,etc-work}
    cp -R deploy /run/check
    install -m 755 /dev/fd/7 /run/check/bin/coppice
    for need in "$@"; do
        [[ $(command -v "${need%:*}") = /usr/* ]] || install -m 755 "$(command -v "${need%:*}")" /run/check/bin
    done
    exec 7<&-
    mount -t tmpfs -o mode=755 tmpfs /home
    mount -t tmpfs tmpfs /tmp
    mount -t overlay -o lowerdir=/etc,upperdir=/run/check/etc,workdir=/run/check/etc-work overlay /etc
    export PATH=/run/check/bin:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin
    ip link set lo up
    hostname head
    rm -f /etc/hosts
    echo '127.0.0.1 localhost head' >/etc/hosts
    add_user ana
    cd /home/ana
    write_studies
}

add_user() { useradd --create-home --no-log-init --password '*' --shell "${2:-/bin/sh}" "$1"; }

# Runs a command as a user, with only the environment that a login gives and the VARIABLE=VALUE pairs that lead it.
as() {
    local user=$1
    shift
    setpriv --reuid "$user" --regid "$user" --init-groups env -i "HOME=/home/$user" "USER=$user" "PATH=$PATH" "$@"
}

# `short` ends in seconds. `long` keeps any worker busy for as long as a check lasts.
write_studies() {
    awk 'BEGIN {
        srand(1); print "a,b,c,class"
        for (i = 0; i < 3000; i++) { a = rand(); b = rand(); print a "," b "," rand() "," (a + b + rand() > 1.5) }
    }' >data.csv
    local head='[[datasets]]\npath = "data.csv"\ntarget = "class"\n[space]\nmax_depth = [3, 6]'
    printf 'name = "short"\n%b\nlearning_rate = [0.05, 0.2]\nnum_estimators = [10, 30]\n' "$head" >short.toml
    printf 'name = "long"\n%b\nnum_estimators = [50000]\nlearning_rate = %s\n' "$head" \
        '{ from = 0.0001, to = 0.001, count = 40 }' >long.toml
}

choose_token() { as ana sh -c 'umask 077 && od -An -N16 -tx1 /dev/urandom | tr -d " " >admin-token'; }

start_coordinator() {
    choose_token
    as ana coppice serve --listen 0.0.0.0:7420 --token-file admin-token 2>/tmp/serve.log >&2 &
    await "the coordinator answers" client status
}

# coppice, as ana and with her token.
client() {
    # shellcheck disable=SC2016
    as ana "COPPICE_COORDINATOR=$coordinator" sh -c 'COPPICE_TOKEN=$(cat admin-token) exec coppice "$@"' - "$@"
}

# Whether a Python expression over the status document's `studies` (by name) and `workers` is true.
status_has() {
    client status --json | python3 -c "import json, sys
status = json.load(sys.stdin)
studies, workers = {study['name']: study for study in status['studies']}, status['workers']
live = [worker for worker in workers if worker['state'] in ('busy', 'idle')]
sys.exit(not ($1))"
}

# Whether folder $1 holds the results that `coppice run` gives for the short study.
matches_local_run() {
    [ -d local ] || as ana coppice run short.toml --out local
    cmp local/results.csv "$1/results.csv"
}

run_short_study() {
    check "a study finishes" client submit short.toml --wait
    check "it is exported" client export short --out cluster
    check "the results equal those of one machine" matches_local_run cluster
}

not() { ! "$@"; }

passed() { printf 'ok: %s\n' "$1"; }

failed() {
    tail -n 20 /tmp/last-output /tmp/*.log >&2 || true
    die "not true: $1"
}

# check CLAIM COMMAND...
check() {
    "${@:2}" >/tmp/last-output 2>&1 || failed "$1"
    passed "$1"
}

# Like `check`, for something that comes true within three minutes.
await() {
    local deadline=$((SECONDS + 180))
    until "${@:2}" >/tmp/last-output 2>&1; do
        [ $SECONDS -lt $deadline ] || failed "$1"
        sleep 1
    done
    passed "$1"
}
