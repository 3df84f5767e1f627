# shellcheck shell=bash disable=SC2154
# The build environment. Everything builds with one profile, the whole workspace and one target folder, because any
# other choice makes Cargo compile LightGBM again.

need_rust() {
    local wanted found
    have cargo || PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$checkout/Cargo.toml")
    have cargo || die "Rust $wanted or newer is needed. Install it with rustup and run this again."
    found=$(rustc --version | cut -d' ' -f2)
    at_least "$found" "$wanted" || die "Rust $wanted or newer is needed, and this is $found. Run 'rustup update'."
}

need_compiler() {
    if have "${CXX:-c++}" && have make; then
        return
    fi
    can_install_system_packages || die "LightGBM needs a C++ compiler and make." \
        "Run 'sudo apt-get install g++ make' on Debian or Ubuntu, or 'xcode-select --install' on macOS."
    install_system_packages g++ make
}

need_cmake() {
    [ -z "${CMAKE:-}" ] || return 0
    if [ ! -d "$tools/cmake" ] && have cmake && at_least "$(cmake --version | awk '{ print $3; exit }')" 3.28; then
        return
    fi
    provide "$tools/cmake" unpack_pypi_package 'cmake>=3.28,<5'
    export CMAKE=$tools/cmake/cmake/data/bin/cmake
}

system_has_libclang() {
    # On macOS it comes with the compiler.
    [ "$(uname)" = Darwin ] ||
        { PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep -E 'libclang(-[0-9.]+)?\.so' >/dev/null; }
}

need_libclang() {
    [ -z "${LIBCLANG_PATH:-}" ] || return 0
    if [ ! -d "$tools/libclang" ] && system_has_libclang; then
        return
    fi
    provide "$tools/libclang" unpack_pypi_package 'libclang>=18,<19'
    export LIBCLANG_PATH=$tools/libclang/clang/native
    # PyPI's libclang comes without the compiler's own headers, such as stddef.h.
    export BINDGEN_EXTRA_CLANG_ARGS=${BINDGEN_EXTRA_CLANG_ARGS:-"-isystem $(cc -print-file-name=include)"}
}

# Cargo gives a crate the same name in every checkout and judges freshness by file times, so it would take another
# checkout's newer artefacts for ours. When the target folder changes hands, our crates are forgotten and the
# dependencies kept. Scripts of one checkout share the lock on descriptor 9 until they exit; another checkout waits.
claim_target_folder() {
    local owner=$CARGO_TARGET_DIR/coppice-checkout identity
    # The inode tells apart two trees that were unpacked, with their old file times, at one path.
    identity=$(ls -di "$checkout")
    mkdir -p "$CARGO_TARGET_DIR"
    exec 9>>"$owner.lock"
    lock_target_folder --shared
    while [ "$(cat "$owner" 2>/dev/null)" != "$identity" ]; do
        lock_target_folder --exclusive
        rm -rf "$CARGO_TARGET_DIR"/release/.fingerprint/coppice-*
        printf '%s\n' "$identity" >"$owner"
        lock_target_folder --shared
    done
}

lock_target_folder() {
    if have flock && ! flock --nonblock "$1" 9; then
        say "Waiting for another script that is using $CARGO_TARGET_DIR"
        flock "$1" 9
    fi
}

prepare_build() {
    need_rust
    need_compiler
    need_cmake
    need_libclang
    if have ccache; then
        export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=/ CCACHE_NOHASHDIR=1
    fi
    export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}
    [[ $CARGO_TARGET_DIR = /* ]] || CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR
    claim_target_folder
}

# Cargo, in the checkout. It does not inherit the lock, which a process left behind by a test would hold for ever.
run_cargo() { (cd "$checkout" && exec cargo "$@" 9>&-); }

cargo_on_workspace() {
    local subcommand=$1
    shift
    run_cargo "$subcommand" --release --workspace --locked "$@"
}

# Builds coppice and sets $binary to its path.
build_binary() {
    prepare_build
    binary=$CARGO_TARGET_DIR/release/coppice
    say "Building coppice in $CARGO_TARGET_DIR"
    [ -e "$binary" ] || say "The first build compiles LightGBM and is slow. Later ones reuse it."
    cargo_on_workspace build --bin coppice
}
