#!/bin/sh
# Runs each fuzz target for the given time, since `go test -fuzz` takes only one.
# A failure does not stop the others.
set -eu
cd "$(dirname "$0")/.."
time=${1:?usage: $0 TIME}

packages=$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}.{{slice .ImportPath (len .Module.Path)}}{{end}}' ./...)
ran=0
failed=
for package in $packages; do
	targets=$(sed -n 's/^func \(Fuzz[A-Za-z0-9_]*\)(.*/\1/p' "$package"/*_test.go)
	for target in $targets; do
		echo "== $package $target"
		ran=$((ran + 1))
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 10x "$package" || failed="$failed $package:$target"
	done
done
if [ "$ran" = 0 ]; then
	echo "error: no fuzz target was found" >&2
	exit 1
fi
if [ -n "$failed" ]; then
	echo "error: these fuzz targets failed:$failed" >&2
	exit 1
fi
