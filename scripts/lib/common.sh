# shellcheck shell=bash
# Shared by every script. Keep all of scripts/ to what bash 3.2 has, since that is the bash of macOS.

set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/coppice-build
tools=$cache/tools

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }
is_root() { [ "$(id -u)" = 0 ]; }

# Whether version $1 is at least $2, by major and minor number.
at_least() {
    awk -v have="$1" -v want="$2" 'BEGIN {
        split(have, h, "."); split(want, w, ".")
        exit !(h[1] + 0 > w[1] + 0 || (h[1] + 0 == w[1] + 0 && h[2] + 0 >= w[2] + 0))
    }'
}

# shellcheck source=scripts/lib/packages.sh
. "$checkout/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/build.sh
. "$checkout/scripts/lib/build.sh"
