package localcluster

import (
	"os"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

func TestClusterKeepsDataOverARestartAndLeavesNothing(t *testing.T) {
	ctx := t.Context()
	cluster, err := Start(ctx, Options{})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	_, err = cluster.Kubectl(ctx, "run", "kept", "--image=app")
	must(t, err)

	cluster.KillAPIServer()
	must(t, cluster.StartAPIServer(ctx))
	_, err = cluster.Client.CoreV1().Pods("default").Get(ctx, "kept", metav1.GetOptions{})
	must(t, err)

	stranger, err := kubernetes.NewForConfig(cluster.ConfigAs("stranger"))
	must(t, err)
	if _, err := stranger.CoreV1().Pods("default").Get(ctx, "kept", metav1.GetOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("RBAC should refuse a user with no role, got %v", err)
	}

	must(t, cluster.Stop())
	if _, err := os.Stat(cluster.Dir); err == nil {
		t.Errorf("%s is still there", cluster.Dir)
	}
	for _, process := range cluster.processes {
		if process.cmd.ProcessState == nil {
			t.Errorf("%s still runs", process.cmd.Path)
		}
	}
}

func TestBadSettingsNameTheirVariable(t *testing.T) {
	for variable, value := range map[string]string{
		kubernetesVersionVariable: "latest",
		helmVersionVariable:       "../3",
		"KUBEBUILDER_ASSETS":      t.TempDir(),
	} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(kubernetesVersionVariable, "")
			t.Setenv(variable, value)
			if _, err := FindPrograms(t.Context()); err == nil || !strings.Contains(err.Error(), variable) {
				t.Errorf("got %v", err)
			}
		})
	}
}
