//go:build node

package node

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// podInterval leaves a node with one slow CPU the time to start a replica.
	podInterval = 200 * time.Millisecond
	// podsAfterChange is how many more Pods are created once a change is over.
	podsAfterChange = 50
)

func TestAnUpgradeFromTheLastRelease(t *testing.T) {
	c := testCluster
	c.claim(t)
	c.install(t, released)

	c.whileCreatingPods(t, func() {
		must(t, c.upgrade(current))
		c.awaitReplicas(t, current, defaultReplicas)
	})
	c.checkNoRestarts(t)
	c.checkDoctor(t)
}

func (c *cluster) checkRollingRestart(t *testing.T) {
	c.checkNoRestarts(t)
	before := c.replicaNames(t)
	c.whileCreatingPods(t, func() {
		// This is what kubectl rollout restart sends.
		patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`, time.Now().Format(time.RFC3339))
		_, err := c.client.AppsV1().Deployments(installNamespace).Patch(c.ctx, release, types.MergePatchType, patch, metav1.PatchOptions{})
		must(t, err)
		c.awaitReplicas(t, current, defaultReplicas)
	})
	for _, name := range c.replicaNames(t) {
		if slices.Contains(before, name) {
			t.Errorf("%s was not replaced", name)
		}
	}
}

// whileCreatingPods creates Pods during change and for a while after it. Each is sent once, and the
// test fails if one is refused or lacks a template.
func (c *cluster) whileCreatingPods(t *testing.T, change func()) {
	t.Helper()
	var (
		creator  sync.WaitGroup
		stop     atomic.Bool
		sent     atomic.Int64
		problems []error
	)
	creator.Go(func() {
		for !stop.Load() && c.ctx.Err() == nil {
			// A Pod that names a template and one that only a policy selects reach different webhooks.
			for _, template := range []string{"named", ""} {
				if err := c.createAndCheckPod(template); err != nil {
					problems = append(problems, fmt.Errorf("%s: %w", time.Now().UTC().Format(time.TimeOnly), err))
				}
				sent.Add(1)
				time.Sleep(podInterval)
			}
		}
	})
	// This is deferred so that it also runs when change fails the test.
	defer func() {
		stop.Store(true)
		creator.Wait()
		t.Logf("%d Pods were sent, and %d refused or missed", sent.Load(), len(problems))
		if len(problems) > 0 {
			t.Errorf("the first of them:\n%v", errors.Join(problems[:min(len(problems), 10)]...))
		}
	}()
	change()
	total := sent.Load() + podsAfterChange
	c.await(t, "the last Pods", func() error {
		if left := total - sent.Load(); left > 0 {
			return fmt.Errorf("%d are left", left)
		}
		return nil
	})
}

// createAndCheckPod stores a Pod, checks that it has the labels that testdata/values.yaml gives it, and deletes it.
func (c *cluster) createAndCheckPod(template string) error {
	pod, err := c.pods().Create(c.ctx, unscheduledPod(template), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	if pod.Labels["policy"] == "" || template != "" && pod.Labels[template] == "" {
		err = fmt.Errorf("a Pod that names %q got only the labels %v", template, pod.Labels)
	}
	return errors.Join(err, c.pods().Delete(c.ctx, pod.Name, metav1.DeleteOptions{}))
}

// unscheduledPod returns a Pod that goes through admission and costs the node nothing.
func unscheduledPod(template string) *corev1.Pod {
	pod := newPod("unscheduled", template, shell("main", "true"))
	pod.Spec.SchedulerName = "none"
	return pod
}
