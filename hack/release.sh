#!/bin/sh
# Builds, publishes or installs a release. docs/development.md lists the variables.
set -eu
cd "$(dirname "$0")/.."

# Helm would prefer these to the kubeconfig that the user names.
unset KUBECONFIG KUBERNETES_MASTER KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT \
	HELM_KUBEAPISERVER HELM_KUBECONTEXT HELM_KUBETOKEN HELM_KUBECAFILE HELM_KUBEASUSER HELM_KUBEASGROUPS \
	HELM_KUBEINSECURE_SKIP_TLS_VERIFY HELM_KUBETLS_SERVER_NAME

fail() {
	echo "error: $*" >&2
	exit 1
}

# Without a dot or a port, image tools take the first part for a user of Docker Hub, and Helm takes it for a host.
check_registry() {
	host='(localhost(:[0-9]+)?|[a-z0-9-]+(\.[a-z0-9-]+)+(:[0-9]+)?|[a-z0-9-]+:[0-9]+)'
	echo "$registry" | grep -Eqx "$host(/[a-z0-9][a-z0-9._-]*)*" ||
		fail "REGISTRY is \"$registry\": give a host and an optional path in lower case, such as REGISTRY=registry.example.com/platform"
}

# Helm falls back to localhost:8080 when a kubeconfig selects no cluster.
check_kubeconfig() {
	[ -f "${DEPLOY_KUBECONFIG:-}" ] ||
		fail "DEPLOY_KUBECONFIG is \"${DEPLOY_KUBECONFIG:-}\": name the kubeconfig file of the cluster to install in"
	[ -n "${DEPLOY_CONTEXT:-}" ] || grep -Eq "^[^#]*current-context\"?: *[\"']?[^\"' #]" "$DEPLOY_KUBECONFIG" ||
		fail "$DEPLOY_KUBECONFIG has no current context: name one with DEPLOY_CONTEXT"
}

# package_chart writes the chart's archive to a folder, with this release's image as its default.
package_chart() {
	cp -R charts/undercoat "$work/chart"
	sed "s|^  repository: undercoat\$|  repository: $repository|" charts/undercoat/values.yaml >"$work/chart/values.yaml"
	grep -Fqx "  repository: $repository" "$work/chart/values.yaml" || fail "the chart's values.yaml has no line \"repository: undercoat\" to replace"
	"$helm" package "$work/chart" --version "$version" --app-version "$version" --destination "$1"
}

# manifests writes the packaged chart and install.yaml to a folder.
manifests() {
	[ -z "$registry" ] || check_registry
	package_chart "$1"
	"$helm" template undercoat "$1/$chart" --namespace "$namespace" --skip-tests >"$work/rendered.yaml"
	{
		printf 'apiVersion: v1\nkind: Namespace\nmetadata:\n  name: %s\n' "$namespace"
		# Helm does not manage what kubectl applies.
		sed '\|^ *app.kubernetes.io/managed-by: Helm$|d' "$work/rendered.yaml"
	} >"$1/install.yaml"
}

dist() {
	goreleaser=$(bin/cluster goreleaser)
	syft=$(bin/cluster syft)
	rm -rf dist
	manifests dist
	# A snapshot needs no tag, remote or token, and cannot publish.
	PATH=$(dirname "$syft"):$PATH UNDERCOAT_VERSION=$version SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) \
		RELEASE_URL=${RELEASE_URL:-https://$(go list -m)/releases/download/v$version} \
		"$goreleaser" release --snapshot --clean --parallelism 2
	mv bin/goreleaser/*.tar.gz bin/goreleaser/*.zip bin/goreleaser/*.sbom.json bin/goreleaser/checksums.txt dist/
	mv bin/goreleaser/krew/undercoat.yaml dist/krew.yaml
	rm -r bin/goreleaser
	echo "Built $version in dist/. The chart and install.yaml name the image $repository:$version."
}

# The image goes first, so that no published chart names a missing image.
publish() {
	check_registry
	package_chart "$work"
	IMAGE=$repository:$version hack/image.sh build
	IMAGE=$repository:$version hack/image.sh push
	"$helm" push "$work/$chart" "oci://$registry/charts" ${PLAIN_HTTP:+--plain-http}
	echo "Published the image $repository:$version and the chart oci://$registry/charts/undercoat, version $version."
}

deploy() {
	check_registry
	check_kubeconfig
	set -- --kubeconfig "$DEPLOY_KUBECONFIG" --kube-context "${DEPLOY_CONTEXT:-}" --namespace "$namespace"
	# An unreachable cluster should fail now, and not after minutes of compiling.
	"$helm" list "$@" >/dev/null
	publish
	# An upgrade keeps the release's values, except for those that would select an earlier image.
	# shellcheck disable=SC2086 # HELM_FLAGS holds several words
	"$helm" upgrade --install undercoat "oci://$registry/charts/undercoat" --version "$version" "$@" \
		--create-namespace --reset-then-reuse-values --set-string "image.repository=$repository,image.tag=,image.digest=" \
		--wait ${PLAIN_HTTP:+--plain-http} ${HELM_FLAGS:-}
}

case ${1:-}:$# in
dist:1 | publish:1 | deploy:1 | manifests:2) ;;
*) fail "usage: $0 dist|publish|deploy|manifests FOLDER" ;;
esac
[ "${PLAIN_HTTP:-1}" = 1 ] || fail "PLAIN_HTTP is \"$PLAIN_HTTP\": set it to 1 to do without TLS, or leave it out"
version=$(hack/version.sh)
registry=${REGISTRY:-}
registry=${registry%/}
repository=${registry:+$registry/}undercoat
chart=undercoat-$version.tgz
namespace=undercoat-system
helm=${UNDERCOAT_HELM:-$(bin/cluster helm)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$@"
