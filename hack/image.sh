#!/bin/sh
# Builds, saves or pushes the image. docs/development.md lists the variables.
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

# compile fills a folder with the files that the Dockerfile's last stage copies from the stage "build".
compile() {
	mkdir -p "$2/src"
	CGO_ENABLED=0 GOOS=linux GOARCH=$1 go build -C "$source" -trimpath -o "$2/undercoat" \
		-ldflags="-s -w -X github.com/undercoat-dev/undercoat/internal/cli.releaseVersion=v$version" ./cmd/undercoat
	cp "$source/LICENSE" "$2/src/"
	# The image runs as another user than the files' owner, whatever the host's umask is.
	chmod -R a+rX "$2"
}

# build_one takes an architecture, and then further arguments for the engine.
build_one() {
	arch=$1
	shift
	if [ -z "${BUILDER:-}" ] && command -v go >/dev/null; then
		compile "$arch" "$work/$arch"
		set -- "$@" --build-context "build=$work/$arch"
	else
		set -- "$@" --build-arg "UNDERCOAT_VERSION=$version" ${BUILDER:+--build-arg "BUILDER=$BUILDER"}
	fi
	# shellcheck disable=SC2086 # IMAGE_FLAGS holds several words
	set -- "$@" --platform "linux/$arch" --tag "$stored-$arch" ${IMAGE_FLAGS:-} "$source"
	case $engine in
	docker) docker buildx build --load "$@" ;;
	*) "$engine" build --build-arg "BUILDPLATFORM=linux/$(host_arch)" "$@" ;;
	esac
	echo "Built $image-$arch with $engine"
}

# Docker's classic store holds one architecture a tag, so its list is only made by the push.
build() {
	if [ "$engine" != docker ]; then
		# An existing list would keep the images of an earlier build.
		"$engine" manifest rm "$stored" >/dev/null 2>&1 || true
		"$engine" manifest create "$stored" >/dev/null
		set -- --manifest "$stored"
	fi
	for each in $arches; do
		build_one "$each" "$@"
	done
}

# save writes one architecture to a Docker archive, under the name that the chart would ask for.
save() {
	[ -n "${ARCHIVE:-}" ] || fail "name the file to write: run make image-archive ARCHIVE=undercoat.tar"
	arch=${ARCHES:-$(go env GOHOSTARCH)}
	case $arch in
	*" "*) fail "an archive holds one architecture: set ARCHES to amd64 or to arm64" ;;
	esac
	build_one "$arch"
	if [ "$engine" = docker ]; then
		docker tag "$image-$arch" "$image"
		docker save --output "$work/image.tar" "$image"
	else
		"$engine" push "$stored-$arch" "docker-archive:$work/image.tar:$image"
	fi
	mv "$work/image.tar" "$ARCHIVE"
	echo "Saved $image for $arch in $ARCHIVE"
}

push() {
	if [ "$engine" != docker ]; then
		"$engine" manifest push --all ${PLAIN_HTTP:+--tls-verify=false} "$stored" "docker://$image"
		return
	fi
	for arch in $arches; do
		docker push "$image-$arch"
		set -- "$@" "$image-$arch"
	done
	docker buildx imagetools create --tag "$image" "$@"
}

source=${SOURCE:-.}
version=$(hack/version.sh "$source")
[ "${PLAIN_HTTP:-1}" = 1 ] || fail "PLAIN_HTTP is \"$PLAIN_HTTP\": set it to 1 to do without TLS, or leave it out"
arches=${ARCHES:-amd64 arm64}
image=${IMAGE:-undercoat}
case ${image##*/} in
*:*) ;;
*) image=$image:$version ;;
esac
case ${1:-}:$image in
build:* | save:* | push:*/*) ;;
push:*) fail "$image names no registry: run make push IMAGE=REGISTRY/undercoat" ;;
*) fail "usage: $0 build|save|push" ;;
esac
engine=${ENGINE:-$(find_engine)}
# Podman and buildah would take a short name for any stored image whose name ends that way.
stored=$image
case $engine:$image in
docker:* | *:localhost/* | *:*[.:]*/*) ;;
*) stored=localhost/$image ;;
esac
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
case $engine in
docker | podman | buildah) "$1" ;;
*) fail "ENGINE is $engine: use docker, podman or buildah" ;;
esac
