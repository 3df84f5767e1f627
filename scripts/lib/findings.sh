# shellcheck shell=bash disable=SC2154
# The studies of findings/ run outside the checkout, beside links to their data.

findings=$checkout/findings

# Builds coppice, and goes to the folder in which the studies run: enter_findings_folder DATA SUBFOLDER...
enter_findings_folder() {
    local data=$1 folder
    shift
    mkdir -p "$cache/findings"
    for folder in "$@"; do
        [ -d "$data/$folder" ] || die "give the folder that holds $folder/, with the files of findings/sources.csv"
        ln -sfn "$(cd "$data/$folder" && pwd)" "$cache/findings/$folder"
    done
    ln -sfn "$checkout/examples/data" "$cache/findings/example"
    cp "$findings"/*.toml "$cache/findings"
    build_binary
    cd "$cache/findings" || exit
}
