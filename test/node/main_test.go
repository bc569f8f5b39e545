//go:build node

// Package node tests the chart and the real image on a cluster with a kubelet. `make e2e` runs it.
package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	// timeLimit is the suite's own, because the limit of go test would end it without cleaning up.
	timeLimit = time.Hour

	imageRepository = "localhost/undercoat-e2e"
)

// build is one version of Undercoat: the folder with its source, and the tag of its image.
type build struct{ source, tag string }

func (b build) chart() string { return filepath.Join(b.source, "charts", "undercoat") }
func (b build) image() string { return imageRepository + ":" + b.tag }

// These are set once, before the tests run.
var (
	testCluster       *cluster
	current, released = build{tag: "current"}, build{tag: "released"}
	busybox           = cmp.Or(os.Getenv("E2E_BUSYBOX"), "busybox:1.37")
)

func TestMain(m *testing.M) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	if err := setUp(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	m.Run()
}

func setUp(ctx context.Context) (err error) {
	kubeconfig := os.Getenv("E2E_KUBECONFIG")
	if kubeconfig == "" {
		return errors.New("name a cluster that the suite may change: run make e2e E2E_KUBECONFIG=FILE")
	}
	if current.source, err = localcluster.Root(); err != nil {
		return err
	}
	// make runs in the top folder, and go test in the package's.
	if !filepath.IsAbs(kubeconfig) {
		kubeconfig = filepath.Join(current.source, kubeconfig)
	}
	if testCluster, err = connect(ctx, kubeconfig); err != nil {
		return err
	}
	// A cluster that is refused gets no image either.
	if err := testCluster.checkUnused(); err != nil {
		return err
	}
	load, err := loadCommand(testCluster.contextName)
	if err != nil {
		return err
	}
	if released.source, err = localcluster.ReleasedSource(ctx); err != nil {
		return err
	}
	for _, b := range []build{current, released} {
		if err := testCluster.loadImage(b, load); err != nil {
			return err
		}
	}
	return nil
}

// loadCommand returns E2E_LOAD, or else kind's command for the cluster that the context names.
func loadCommand(contextName string) (string, error) {
	if load := os.Getenv("E2E_LOAD"); load != "" {
		return load, nil
	}
	name, isKind := strings.CutPrefix(contextName, "kind-")
	if !isKind {
		return "", fmt.Errorf("the context %q is not a kind cluster's: set E2E_LOAD to a command that loads an image archive into its nodes", contextName)
	}
	return "kind load image-archive --name " + shellescape.Quote(name), nil
}

// loadImage builds an image for the nodes' architecture, and gives its archive to the shell command load.
func (c *cluster) loadImage(b build, load string) error {
	nodes, err := c.client.CoreV1().Nodes().List(c.ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if len(nodes.Items) == 0 {
		return errors.New("the cluster has no node: the suite needs a kubelet, such as that of a kind cluster")
	}
	node := nodes.Items[0].Status.NodeInfo
	fmt.Printf("Building and loading %s for kubelet %s on %s\n", b.image(), node.KubeletVersion, node.Architecture)
	folder, err := os.MkdirTemp("", "undercoat-e2e-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	archive := filepath.Join(folder, "image.tar")

	save := command(c.ctx, filepath.Join(current.source, "hack", "image.sh"), "save")
	save.Env = append(save.Env, "SOURCE="+b.source, "IMAGE="+b.image(), "ARCHES="+node.Architecture, "ARCHIVE="+archive)
	if _, err := run(save); err != nil {
		return err
	}
	loader := command(c.ctx, "sh", "-c", load+` "$1"`, "sh", archive)
	loader.Dir = current.source
	loader.Env = append(loader.Env, "KUBECONFIG="+c.kubeconfig)
	if _, err := run(loader); err != nil {
		return fmt.Errorf("E2E_LOAD did not load the image: %w", err)
	}
	return nil
}
