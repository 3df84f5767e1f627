# shellcheck shell=bash disable=SC2154
# The programs that the tests start: Postgres, PgBouncer and Chromium.

find_postgres() {
    local folder
    for folder in "$(dirname "$(command -v initdb || echo /nowhere/initdb)")" /usr/lib/postgresql/*/bin \
        /usr/pgsql-*/bin /opt/homebrew/opt/postgresql*/bin /usr/local/opt/postgresql*/bin; do
        if [ -x "$folder/initdb" ] && [ -x "$folder/postgres" ] && [ -x "$folder/pg_dump" ]; then
            echo "$folder"
            return
        fi
    done
}

need_postgres() {
    export COPPICE_TEST_POSTGRES_BIN=${COPPICE_TEST_POSTGRES_BIN:-$(find_postgres)}
    [ -z "$COPPICE_TEST_POSTGRES_BIN" ] || return 0
    local folder=$tools/postgres program
    # Postgres refuses to run as root, and the user who runs it instead cannot read root's home.
    ! is_root || folder=/var/cache/coppice-build/postgres
    if have apt-get; then
        # Unpacked even as root, because installing it would start a server on the machine.
        # The pattern gives the versioned server and client, so both arrive even if the system has one of them.
        provide "$folder" unpack_debian_package '?reverse-depends(?exact-name(postgresql)|?exact-name(postgresql-client))'
        for program in "$folder"/usr/lib/postgresql/*/bin/*; do
            wrap_unpacked_program "$folder" "$folder/wrappers/${program##*/}" "$program"
        done
        COPPICE_TEST_POSTGRES_BIN=$folder/wrappers
    elif have micromamba; then
        if [ ! -x "$folder/bin/postgres" ]; then
            say "Installing conda-forge's postgresql into $folder"
            micromamba create --quiet --yes --prefix "$folder" --channel conda-forge postgresql >&2
        fi
        COPPICE_TEST_POSTGRES_BIN=$folder/bin
    else
        die "the tests need Postgres. Install it, or set COPPICE_TEST_POSTGRES_BIN to the folder that holds initdb."
    fi
}

need_pgbouncer() {
    export COPPICE_TEST_PGBOUNCER=${COPPICE_TEST_PGBOUNCER:-$(PATH=$PATH:/usr/sbin command -v pgbouncer || true)}
    [ -z "$COPPICE_TEST_PGBOUNCER" ] || return 0
    have apt-get || die "the tests need PgBouncer. Install it, or set COPPICE_TEST_PGBOUNCER to its path."
    # Like Postgres, it refuses to run as root, and installing it would start a server.
    local folder=$tools/pgbouncer
    ! is_root || folder=/var/cache/coppice-build/pgbouncer
    provide "$folder" unpack_debian_package pgbouncer
    COPPICE_TEST_PGBOUNCER=$folder/wrappers/pgbouncer
    wrap_unpacked_program "$folder" "$COPPICE_TEST_PGBOUNCER" "$folder/usr/sbin/pgbouncer"
}

find_chromium() {
    local name
    for name in chromium chromium-browser google-chrome google-chrome-stable \
        '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome' \
        /Applications/Chromium.app/Contents/MacOS/Chromium; do
        if command -v "$name"; then
            return
        fi
    done
}

need_chromium() {
    export COPPICE_TEST_CHROMIUM=${COPPICE_TEST_CHROMIUM:-$(find_chromium)}
    [ -z "$COPPICE_TEST_CHROMIUM" ] || return 0
    local folder=$tools/chromium
    # Ubuntu's package is only a pointer to a snap.
    grep -qsx ID=debian /etc/os-release ||
        die "the tests need Chromium or Chrome. Install one, or set COPPICE_TEST_CHROMIUM to its path."
    if can_install_system_packages; then
        install_system_packages chromium
        COPPICE_TEST_CHROMIUM=$(command -v chromium)
        return
    fi
    provide "$folder" unpack_debian_package chromium
    # Without a font, Chromium lays out every text with no width.
    cat >"$folder/fonts.conf" <<XML
<fontconfig>
  <dir>/usr/share/fonts</dir>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
XML
    COPPICE_TEST_CHROMIUM=$folder/wrappers/chromium
    wrap_unpacked_program "$folder" "$COPPICE_TEST_CHROMIUM" "$folder/usr/lib/chromium/chromium" \
        "FONTCONFIG_FILE=$folder/fonts.conf"
}
