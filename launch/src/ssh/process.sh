# shellcheck shell=sh disable=SC2154
# Finding and starting a host's one worker. This opens every script that `launch ssh` sends, and the `start` script
# that it leaves for cron. It comes after the settings, which are shell variables.

set -eu
umask 077
cd
root=$HOME/$folder
# Labs share home folders, so each host has a folder of its own.
host_folder=$folder/hosts/$(uname -n | tr -c 'A-Za-z0-9._\n-' _)
state=$HOME/$host_folder

# Keeps cron and `launch` from starting a worker each. Some shared disks have no locks, and that is no reason to stop.
lock() {
    mkdir -p "$state"
    exec 9>>"$state/lock"
    flock 9 2>/dev/null || true
}

# Sets $pid. After a reboot the recorded number may be another program's, so the command line must match too.
is_running() {
    pid=$(cat "$state/pid" 2>/dev/null) || return 1
    case $({ tr '\0' ' ' <"/proc/$pid/cmdline" || ps -ww -p "$pid" -o args=; } 2>/dev/null) in
    *"$root/bin/coppice-"*" worker "*) return 0 ;;
    *) return 1 ;;
    esac
}

spawn() {
    if is_running || [ ! -d "$state/current" ]; then
        return
    fi
    [ ! -f "$state/log" ] || mv "$state/log" "$state/log.old"
    if command -v setsid >/dev/null; then
        set -- setsid "$@"
    fi
    unset COPPICE_TOKEN COPPICE_TLS_CA
    nohup "$@" </dev/null >"$state/log" 2>&1 9>&- &
    echo $! >"$state/pid"
    # Long enough for most workers that cannot start to have ended.
    sleep 2
}
