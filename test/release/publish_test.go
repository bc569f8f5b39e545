//go:build publish

package release

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// `make check-publish` runs this. It needs an image builder and cross-compiles, so `make test` leaves it out.
func TestPublishAndInstall(t *testing.T) {
	crane, err := localcluster.FindCrane(t.Context())
	must(t, err)
	registry := startRegistry(t, crane) + "/platform"
	released := version(t)
	image := registry + "/undercoat:" + released
	makeArgs := []string{"-C", checkout(t), "REGISTRY=" + registry, "PLAIN_HTTP=1"}

	run(t, exec.CommandContext(t.Context(), "make", append(makeArgs, "publish")...))
	checkIndex(t, crane, image)
	binary := pullBinary(t, crane, image, runtime.GOARCH)
	checkVersion(t, binary, released)

	cluster := startCluster(t)
	values := localcluster.Values{"clusterName": "kept"}
	must(t, cluster.InstallChartFrom(t.Context(), "oci://"+registry+"/charts/undercoat", values, "--version", released, "--plain-http"))
	checkDeploymentImage(t, cluster, image)
	checkMutates(t, cluster, localcluster.WebhookOptions{Binary: binary})

	// No kubelet would make the Deployment ready.
	const next = "99.0.0-test.1"
	deployArgs := append(makeArgs, "deploy", "VERSION="+next, "ARCHES="+runtime.GOARCH, "DEPLOY_KUBECONFIG="+cluster.Kubeconfig, "HELM_FLAGS=--wait=false")
	nextImage := registry + "/undercoat:" + next

	t.Run("make deploy upgrades a release that pins its image, and keeps its other values", func(t *testing.T) {
		values["image"] = localcluster.Values{"repository": "earlier", "tag": "1", "digest": "sha256:" + strings.Repeat("0", 64)}
		must(t, cluster.InstallChart(t.Context(), values))
		run(t, cluster.Command(t.Context(), "make", deployArgs...))
		checkDeploymentImage(t, cluster, nextImage)
		checkVersion(t, pullBinary(t, crane, nextImage, runtime.GOARCH), next)
		if deployment := kubectl(t, cluster, "get", "deployments", "--all-namespaces", "--output=yaml"); !strings.Contains(deployment, "--cluster-name=kept") {
			t.Error("the upgrade lost the value clusterName")
		}
	})
	t.Run("make deploy installs", func(t *testing.T) {
		must(t, cluster.UninstallChart(t.Context()))
		run(t, cluster.Command(t.Context(), "make", deployArgs...))
		checkDeploymentImage(t, cluster, nextImage)
	})
}

// startRegistry serves a registry on loopback until the test ends, and returns its host:port.
func startRegistry(t *testing.T, crane string) string {
	t.Helper()
	address, err := localcluster.FreeAddress()
	must(t, err)
	server := exec.CommandContext(t.Context(), crane, "registry", "serve", "--address", address)
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	must(t, wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		connection, err := net.Dial("tcp", address)
		return err == nil && connection.Close() == nil, nil
	}))
	return address
}

// checkIndex checks that the image has both architectures, and that each holds a binary built for it.
func checkIndex(t *testing.T, crane, image string) {
	t.Helper()
	var index struct {
		Manifests []struct {
			Platform struct{ OS, Architecture string }
		}
	}
	must(t, json.Unmarshal([]byte(run(t, exec.CommandContext(t.Context(), crane, "manifest", image))), &index))
	var platforms []string
	for _, manifest := range index.Manifests {
		// Docker adds its attestations to the index as the platform unknown/unknown.
		if manifest.Platform.OS != "unknown" {
			platforms = append(platforms, manifest.Platform.OS+"/"+manifest.Platform.Architecture)
		}
	}
	slices.Sort(platforms)
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(platforms, want) {
		t.Fatalf("the index has %v, want %v", platforms, want)
	}
	for _, arch := range []string{"amd64", "arm64"} {
		settings := run(t, exec.CommandContext(t.Context(), "go", "version", "-m", pullBinary(t, crane, image, arch)))
		if !strings.Contains(settings, "GOARCH="+arch) {
			t.Errorf("the image for %s holds a binary for another architecture", arch)
		}
	}
}

// pullBinary unpacks one architecture of an image, and returns the path of its binary.
func pullBinary(t *testing.T, crane, image, arch string) string {
	t.Helper()
	folder := t.TempDir()
	archive := filepath.Join(folder, "image.tar")
	run(t, exec.CommandContext(t.Context(), crane, "export", "--platform=linux/"+arch, image, archive))
	run(t, exec.CommandContext(t.Context(), "tar", "-xf", archive, "-C", folder))
	return filepath.Join(folder, "undercoat")
}

func checkVersion(t *testing.T, binary, want string) {
	t.Helper()
	got := run(t, exec.CommandContext(t.Context(), binary, "version"))
	t.Log(got)
	if !strings.HasPrefix(got, fmt.Sprintf("undercoat v%s ", want)) {
		t.Errorf("the image's binary prints %q, want the version %s", got, want)
	}
}
