# shellcheck shell=sh disable=SC2154
# The steps of `launch ssh` on a host. Each answers on stdout, or fails with its reason on stderr.

# Marked, because a login script may print too.
answer() { printf '\ncoppice-launch: %s\n' "$*"; }

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

is_intact() {
    [ -f "$1" ] && { sha256sum || shasum -a 256; } <"$1" 2>/dev/null | grep -q "^$sha256 "
}

probe() {
    mkdir -p "$root/bin"
    if is_intact "$root/bin/$binary_name"; then answer present; else answer missing; fi
}

install_binary() {
    binary=$root/bin/$binary_name
    if [ -f "$root/bin/$upload_name" ]; then
        is_intact "$root/bin/$upload_name" || fail "the binary arrived damaged, or this host has no sha256sum or shasum"
        chmod 700 "$root/bin/$upload_name"
        # Another host that shares this home may have just installed it, and be running it.
        if is_intact "$binary"; then rm "$root/bin/$upload_name"; else mv -f "$root/bin/$upload_name" "$binary"; fi
    fi
    said=$("$binary" --version 2>&1) || fail "this host ($(uname -sm)) cannot run the binary: $said" \
        "hint: build coppice on such a host and pass it with --binary"
}

# Only what no host of this home uses, and what is too old to be part of a launch that is under way.
remove_old_binaries() {
    find "$root/bin" -type f -name 'coppice-*' -mtime +0 | while read -r old; do
        grep -qsF "${old##*/}" "$root"/hosts/*/current/start || rm -f "$old"
    done
}

# With `yes`, cron starts the worker at boot and whenever it has ended. Other lines of the crontab are kept.
set_kept() {
    mark='# coppice-launch'
    if ! table=$(LC_ALL=C crontab -l 2>&1); then
        [ "$1" = yes ] || return 0
        case $table in
        *"no crontab"* | *"No such file"*) table= ;;
        *) fail "the worker runs, but will not survive a reboot, since cron cannot be used: $table" ;;
        esac
    fi
    case $1$table in yes* | *"$mark"*) ;; *) return 0 ;; esac
    {
        [ -z "$table" ] || printf '%s\n' "$table" | grep -v "$mark\$" || true
        if [ "$1" = yes ]; then
            for when in @reboot '*/5 * * * *'; do
                echo "$when sh \"\$HOME/$host_folder/current/start\" >/dev/null 2>&1 $mark"
            done
        fi
    } | crontab - || fail "cannot change the crontab"
}

# SIGTERM lets the worker hand its jobs back.
end_worker() {
    rm -rf "$state/current"
    waited=0
    ! is_running || kill "$pid" 2>/dev/null || true
    while is_running; do
        [ "$waited" -lt 30 ] || kill -9 "$pid" 2>/dev/null || true
        [ "$waited" -lt 40 ] || fail "the worker, process $pid, cannot be stopped"
        waited=$((waited + 1))
        sleep 1
    done
    rm -f "$state/pid"
}

# Nothing happens to a running worker until its successor is known to run and to reach the coordinator.
start() {
    trap 'rm -f "$root/bin/$upload_name"' EXIT
    install_binary
    lock
    rm -rf "$state/next"
    mkdir "$state/next"
    write_files "$state/next"
    if ! said=$(ask_coordinator "$state/next" 2>&1 >/dev/null); then
        rm -rf "$state/next"
        fail "this host cannot use the coordinator: $(printf '%s\n' "${said#error: }" | grep -v '^hint: ')" \
            "hint: check --advertise, the coordinator's --listen, and any firewall between them"
    fi
    if is_running && diff -r "$state/next" "$state/current" >/dev/null 2>&1; then
        rm -rf "$state/next"
        outcome="already running"
    else
        if is_running; then outcome=restarted; else outcome=started; fi
        end_worker
        mv "$state/next" "$state/current"
        # shellcheck source=/dev/null
        . "$state/current/start"
        if ! is_running; then
            rm -rf "$state/current"
            fail "the worker ended at once:" "$(tail -n 5 "$state/log")"
        fi
    fi
    set_kept "$keep"
    remove_old_binaries
    answer "$outcome, process $pid, log in ~/$host_folder/log"
}

stop() {
    set_kept no
    outcome="no worker was running"
    if [ -d "$state" ]; then
        lock
        ! is_running || outcome=stopped
        end_worker
    fi
    answer "$outcome"
}
