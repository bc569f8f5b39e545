#!/bin/sh
# Fails if `make generate` changes a file. It compares contents before and after rather than
# with a commit, so uncommitted work makes no difference.
set -eu
cd "$(dirname "$0")/.."

checksums() {
	find . \( -name .git -o -name .local -o -path ./bin -o -path ./dist \) -prune -o -type f -exec cksum {} + | sort -k 3
}

before=$(mktemp)
trap 'rm -f "$before"' EXIT
checksums >"$before"
make --no-print-directory generate
if ! changes=$(checksums | diff "$before" -); then
	echo "error: these generated files were stale. They are current now; commit them:" >&2
	echo "$changes" | sed -n 's/^[<>] [0-9]* [0-9]* /  /p' | sort -u >&2
	exit 1
fi
