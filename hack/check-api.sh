#!/bin/sh
# Fails if a program written against the released Go API would no longer compile.
# The argument is a folder with the release's source, as `bin/cluster released` prints it.
set -eu
released=${1:?give the folder with the source of the release}
cd "$(dirname "$0")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
module=$(go list -m)
go build -modfile=hack/tools/go.mod -o "$work/apidiff" golang.org/x/exp/cmd/apidiff

# apidiff lists each internal package that it skips on standard error, so that is shown only if it fails.
apidiff() {
	"$work/apidiff" "$@" 2>"$work/log" || { cat "$work/log" >&2; return 1; }
}
(cd "$released" && apidiff -m -w "$work/released" "$module")
apidiff -m -incompatible "$work/released" "$module" >"$work/changes"

# The public packages are api/v1alpha1, certs, templates and webhook. Nobody imports the programs and tests.
sed -E '\#^- (\.|package '"$module"')/(cmd|examples|hack|test)[/.:]#d' "$work/changes" >"$work/breaks"
# apidiff exits with 0 whatever it finds.
if [ -s "$work/breaks" ]; then
	echo "error: these changes break programs that were written against the release:" >&2
	cat "$work/breaks" >&2
	exit 1
fi
