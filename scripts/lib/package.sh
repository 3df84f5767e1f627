# shellcheck shell=bash disable=SC2154
# Laying out what is installed and released. All of it comes after `build_binary`.

# Writes the licence texts of what the binary embeds into folder $1, and prints the file's path.
write_licences() {
    local file=$1/THIRD-PARTY-LICENSES.txt host
    need_python
    host=$(rustc --version --verbose | sed -n 's/^host: //p')
    run_cargo metadata --locked --format-version 1 --filter-platform "$host" |
        PYTHONUTF8=1 python3 "$checkout/scripts/package/licences.py" >"$file" || die "cannot gather the licences"
    echo "$file"
}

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
    cp -R "$checkout"/{LICENSE,NOTICE.md,README.md,docs,deploy} "$share/doc/coppice"
    write_licences "$share/doc/coppice" >/dev/null
}

# Builds the wheel, with the licences in file $1, into folder $2, and prints its path.
build_wheel() { python3 -B "$checkout/scripts/package/build_wheel.py" "$binary" "$1" "$2"; }
