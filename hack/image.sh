#!/bin/sh
# Builds or pushes the image. docs/development.md lists the variables.
set -eu
cd "$(dirname "$0")/.."

fail() {
	echo "error: $*" >&2
	exit 1
}

# A client may be installed while its engine is not running, so each one is asked.
find_engine() {
	for candidate in docker podman buildah; do
		if [ "$candidate" = docker ] && ! docker buildx version >/dev/null 2>&1; then
			continue
		fi
		if "$candidate" info >/dev/null 2>&1; then
			echo "$candidate"
			return
		fi
	done
	fail "no image builder works here: start Docker (with buildx), or install Podman or buildah"
}

# buildah 1.28 does not give FROM the BUILDPLATFORM, and then wants a builder of the target's architecture.
host_arch() {
	case $engine in
	podman) podman info --format '{{.Host.Arch}}' ;;
	buildah) buildah info --format '{{.host.arch}}' ;;
	esac
}

# Docker's classic store holds one architecture a tag, so its list is only made by the push.
build() {
	if [ "$engine" != docker ]; then
		# An existing list would keep the images of an earlier build.
		"$engine" manifest rm "$image" >/dev/null 2>&1 || true
		"$engine" manifest create "$image" >/dev/null
	fi
	for arch in $arches; do
		# shellcheck disable=SC2086 # IMAGE_FLAGS holds several words
		set -- --platform "linux/$arch" --tag "$image-$arch" ${BUILDER:+--build-arg "BUILDER=$BUILDER"} ${IMAGE_FLAGS:-} .
		case $engine in
		docker) docker buildx build --load "$@" ;;
		*) "$engine" build --manifest "$image" --build-arg "BUILDPLATFORM=linux/$(host_arch)" "$@" ;;
		esac
		echo "Built $image-$arch with $engine"
	done
}

push() {
	if [ "$engine" != docker ]; then
		"$engine" manifest push --all "$image" "docker://$image"
		return
	fi
	for arch in $arches; do
		docker push "$image-$arch"
		set -- "$@" "$image-$arch"
	done
	docker buildx imagetools create --tag "$image" "$@"
}

arches=${ARCHES:-amd64 arm64}
image=${IMAGE:-undercoat}
case ${image##*/} in
*:*) ;;
*) image=$image:$(sed -n 's/^appVersion: *//p' charts/undercoat/Chart.yaml | tr -d '"') ;;
esac
case ${1:-}:$image in
build:* | push:*/*) ;;
push:*) fail "$image names no registry: run make push IMAGE=REGISTRY/undercoat" ;;
*) fail "usage: $0 build|push" ;;
esac
engine=${ENGINE:-$(find_engine)}
case $engine in
docker | podman | buildah) "$1" ;;
*) fail "ENGINE is $engine: use docker, podman or buildah" ;;
esac
