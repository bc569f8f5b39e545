//go:build node

package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// defaultReplicas is the chart's.
const defaultReplicas = 2

// install starts one replica and then the second, because on a slow node two at once starve each other.
func (c *cluster) install(t *testing.T, b build) {
	t.Helper()
	must(t, c.upgrade(b, "--install", "--set=replicas=1"))
	c.awaitReplicas(t, b, 1)
	must(t, c.upgrade(b))
	c.awaitReplicas(t, b, defaultReplicas)
	c.await(t, "the policy to be registered", func() error { return c.createAndCheckPod("") })
}

// upgrade leaves the probes, the resources and the timeout at the chart's defaults, which are what the suite tests.
func (c *cluster) upgrade(b build, flags ...string) error {
	_, err := c.helm(append([]string{
		"upgrade", release, b.chart(), "--wait", "--reset-values", "--values=testdata/values.yaml",
		"--set=image.repository=" + imageRepository, "--set=image.tag=" + b.tag, "--set=image.pullPolicy=Never",
	}, flags...)...)
	return err
}

func (c *cluster) listReplicas() ([]corev1.Pod, error) {
	list, err := c.client.CoreV1().Pods(installNamespace).List(c.ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=undercoat"})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

func (c *cluster) replicaNames(t *testing.T) []string {
	t.Helper()
	replicas, err := c.listReplicas()
	must(t, err)
	var names []string
	for _, replica := range replicas {
		names = append(names, replica.Name)
	}
	return names
}

// awaitReplicas waits until a rollout is over: the replicas are ready, the old ones are gone, and a new one leads.
func (c *cluster) awaitReplicas(t *testing.T, b build, count int) (replicas []corev1.Pod) {
	t.Helper()
	c.await(t, fmt.Sprintf("%d ready replicas of %s", count, b.image()), func() error {
		deployment, err := c.client.AppsV1().Deployments(installNamespace).Get(c.ctx, release, metav1.GetOptions{})
		if err != nil {
			return err
		}
		status := deployment.Status
		if status.ObservedGeneration != deployment.Generation || int(status.UpdatedReplicas) != count || int(status.ReadyReplicas) != count {
			return fmt.Errorf("%d are up to date and %d ready", status.UpdatedReplicas, status.ReadyReplicas)
		}
		if replicas, err = c.listReplicas(); err != nil {
			return err
		}
		if len(replicas) != count {
			return fmt.Errorf("there are %d Pods", len(replicas))
		}
		for _, replica := range replicas {
			if image := replica.Spec.Containers[0].Image; image != b.image() {
				return fmt.Errorf("%s runs %s", replica.Name, image)
			}
		}
		return c.checkLeaderAmong(replicas)
	})
	return replicas
}

func (c *cluster) checkLeaderAmong(replicas []corev1.Pod) error {
	lease, err := c.client.CoordinationV1().Leases(installNamespace).Get(c.ctx, release, metav1.GetOptions{})
	if err != nil {
		return err
	}
	leader := ptr.Deref(lease.Spec.HolderIdentity, "")
	if !slices.ContainsFunc(replicas, func(replica corev1.Pod) bool { return strings.HasPrefix(leader, replica.Name) }) {
		return fmt.Errorf("the leader is %q", leader)
	}
	return nil
}

// checkNoRestarts finds a replica that crashed, ran out of memory or was killed by a probe.
func (c *cluster) checkNoRestarts(t *testing.T) {
	t.Helper()
	replicas, err := c.listReplicas()
	must(t, err)
	for _, replica := range replicas {
		for _, container := range replica.Status.ContainerStatuses {
			if container.RestartCount > 0 {
				t.Errorf("%s was restarted %d times, last after %v", replica.Name, container.RestartCount, container.LastTerminationState.Terminated)
			}
		}
	}
}
