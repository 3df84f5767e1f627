# shellcheck shell=bash disable=SC2154
# Getting programs from Debian's packages and from PyPI, with or without root.

# Runs `COMMAND... FOLDER` on a scratch folder that becomes $1 only on success, so that an interrupted download is
# never taken for an installed tool.
provide() {
    local folder=$1 scratch=$1.partial
    shift
    [ ! -d "$folder" ] || return 0
    rm -rf "$scratch"
    mkdir -p "$scratch"
    "$@" "$scratch" >&2
    mv "$scratch" "$folder"
}

can_install_system_packages() { is_root && have apt-get; }

install_system_packages() {
    say "Installing $* with apt-get"
    # One unreachable third-party source fails the update, but need not fail the install.
    apt-get update -qq >&2 || true
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" </dev/null >/dev/null
}

# Unpacks what name or apt pattern $1 selects, and those of its dependencies that the system lacks, into folder $2. It
# changes nothing outside that folder and starts no service.
unpack_debian_package() {
    local package=$1 folder=$2 apt=$2/apt archive
    local options=(-qq -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o Debug::NoLocking=1
        -o "APT::Sandbox::User=$(id -un)")
    say "Unpacking Debian's packages into ${folder%.partial}"
    mkdir -p "$apt/lists/partial" "$apt/archives/partial"
    apt-get "${options[@]}" update 2>"$apt/update.log" || cat "$apt/update.log"
    apt-get "${options[@]}" install -y --download-only --reinstall --no-install-recommends "$package" </dev/null
    for archive in "$apt"/archives/*.deb; do
        dpkg -x "$archive" "$folder"
    done
    rm -rf "$apt"
}

# Writes $2, which runs program $3 with the libraries that were unpacked into $1.
wrap_unpacked_program() {
    local folder=$1 wrapper=$2 program=$3 libraries="" library
    shift 3
    for library in "$folder"/{,usr/}lib/*-linux-gnu*{,/pulseaudio} "$folder/usr/lib"; do
        [ ! -d "$library" ] || libraries=${libraries:+$libraries:}$library
    done
    mkdir -p "$(dirname "$wrapper")"
    {
        echo '#!/usr/bin/env bash'
        printf 'export %q\n' "LD_LIBRARY_PATH=$libraries" "$@"
        printf 'exec %q "$@"\n' "$program"
    } >"$wrapper.$$"
    chmod 755 "$wrapper.$$"
    mv "$wrapper.$$" "$wrapper"
}

need_python() {
    if ! have python3 && can_install_system_packages; then
        install_system_packages python3 ca-certificates
    fi
    have python3 || die "Python 3 is needed to fetch tools from PyPI. Install it and run this again."
}

# pip, on a Python that may have none: Debian ships it apart.
run_pip() {
    need_python
    export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
    if python3 -m pip --version >/dev/null 2>&1; then
        python3 -m pip "$@"
    else
        have apt-get || die "python3 has no pip. Run 'python3 -m ensurepip --user', then run this again."
        provide "$tools/pip" unpack_debian_package python3-pip-whl
        PYTHONPATH=$(echo "$tools"/pip/usr/share/python-wheels/pip-*.whl) python3 -m pip "$@"
    fi
}

# Installs requirement $1 into folder $2.
unpack_pypi_package() {
    say "Installing $1 from PyPI into ${2%.partial}"
    run_pip install --quiet --only-binary :all: --target "$2" "$1"
}

# Makes $1 a Python environment, if it is none yet, and passes the other arguments to `pip install` there.
python_environment() {
    local folder=$1
    shift
    need_python
    [ -x "$folder/bin/python" ] || python3 -m venv --clear --without-pip "$folder"
    run_pip --python "$folder/bin/python" install --quiet --only-binary :all: --no-compile "$@" >&2
}
