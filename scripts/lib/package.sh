# shellcheck shell=bash disable=SC2154
# Laying out what is installed and released. All of it comes after `build_binary`.

# Puts the binary, its completions and its notices under prefix $1.
lay_out() {
    local prefix=$1 share=$1/share completion
    mkdir -p "$prefix/bin" "$share/doc/coppice"
    # By renaming, which leaves a running coppice alone.
    install -m 755 "$binary" "$prefix/bin/.coppice.$$"
    mv -f "$prefix/bin/.coppice.$$" "$prefix/bin/coppice"
    for completion in bash-completion/completions/coppice zsh/site-functions/_coppice \
        fish/vendor_completions.d/coppice.fish; do
        mkdir -p "$(dirname "$share/$completion")"
        "$binary" completions "${completion%%[-/]*}" >"$share/$completion"
    done
    cp -R "$checkout"/{LICENSE,NOTICE.md,README.md,CHANGELOG.md,CONTRIBUTING.md,docs,deploy} "$share/doc/coppice"
    need_python
    PYTHONUTF8=1 python3 -B "$checkout/scripts/package/licences.py" >"$share/doc/coppice/THIRD-PARTY-LICENSES.txt"
}

# Builds the wheel into the empty folder $1, as pip would from a clone, and prints its path.
build_wheel() {
    COPPICE_BUILD_IS_PREPARED=1 MATURIN_PEP517_ARGS="--compatibility pypi" \
        run_pip wheel --quiet --no-deps --wheel-dir "$1" "$checkout" >&2 9>&- || die "cannot build the wheel"
    echo "$1"/coppice-*.whl
}
