# shellcheck shell=bash disable=SC2154
# Images for podman under the names of the three that Dockerfile and docker-compose.yml start from, made without
# pulling any.

stand_in() {
    podman image exists "docker.io/library/$1" && return
    say "Making a stand-in for $1"
    "$2" "docker.io/library/$1" >/tmp/stand-in.log 2>&1 || failed "the stand-in is made"
}

make_debian() {
    local root=$work/debian
    rm -rf "$root"
    debootstrap --variant=minbase bookworm "$root" &&
        rm "$root"/var/cache/apt/archives/*.deb &&
        tar -C "$root" -c . | podman import --change 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' - "$1" &&
        rm -rf "$root"
}

build_stand_in() {
    local folder=$checkout/scripts/check/stand-ins
    podman build --pull-never --network host --tag "$2" --file "$folder/$1.Dockerfile" "$folder"
}

make_postgres() { build_stand_in postgres "$1"; }

# Cargo takes what it has compiled for fresh only if the sources keep their paths. Coppice's own crates are compiled
# anew in the image, unoptimised but for the grower, since speed is not what is checked.
make_rust() {
    local toolchain cargo_home=${CARGO_HOME:-$HOME/.cargo} ccache_folder=$HOME/.cache/ccache container root crate
    toolchain=$(realpath "$(rustc --print sysroot)")
    build_stand_in rust compilers && container=$(podman create compilers true) && root=$(podman mount "$container") || return
    mkdir -p "$ccache_folder"
    tar -C / -c --format=posix --exclude='*/release/deps/*coppice*' "$toolchain"/{bin,lib} "$cargo_home/registry" \
        "$ccache_folder" "$CARGO_TARGET_DIR"/release/{.fingerprint,build} \
        "$CARGO_TARGET_DIR"/release/deps/{lib*,*.d} | tar -C "$root" -x || return
    mv "$root$CARGO_TARGET_DIR" "$root/target"
    sed -n 's/^name = "\(coppice.*\)"$/\1/p' "$checkout/Cargo.lock" | while read -r crate; do
        echo "profile.release.package.$crate.opt-level = $([ "$crate" = coppice-grower ] && echo 1 || echo 0)"
    done >"$root$cargo_home/config.toml"
    podman commit --change "ENV PATH=$toolchain/bin:/usr/bin:/bin" --change "ENV CARGO_HOME=$cargo_home" \
        --change "ENV CARGO_TARGET_DIR=/target" --change "ENV CMAKE=${CMAKE:-cmake}" \
        ${BINDGEN_EXTRA_CLANG_ARGS:+--change "ENV BINDGEN_EXTRA_CLANG_ARGS=\"$BINDGEN_EXTRA_CLANG_ARGS\""} \
        --change "ENV LIBCLANG_PATH=${LIBCLANG_PATH:-/usr/lib}" "$container" "$1" && podman rm "$container"
}

make_stand_in_images() {
    stand_in debian:bookworm-slim make_debian
    stand_in postgres:15-bookworm make_postgres
    stand_in rust:1.95-bookworm make_rust
}
