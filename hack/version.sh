#!/bin/sh
# Prints the version that is being built: the chart's, unless make was given VERSION.
set -eu

version=${UNDERCOAT_VERSION:-$(sed -n 's/^version: *\(&version \)\{0,1\}//p' "${1:-$(dirname "$0")/..}/charts/undercoat/Chart.yaml")}
# Helm needs a semantic version, and an image's tag cannot hold the + of build metadata.
if ! echo "$version" | grep -Eqx '[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?'; then
	echo "error: the version is \"$version\": give one such as 1.2.3 or 1.2.3-test.1" >&2
	exit 1
fi
echo "$version"
