//go:build node

package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// The steps share one installation and run in order, so that a slow node starts one Pod at a time.
func TestAnInstallation(t *testing.T) {
	c := testCluster
	c.claim(t)
	c.install(t, current)

	t.Run("helm test passes", c.checkHelmTest)
	t.Run("doctor passes", c.checkDoctor)
	t.Run("the image prints the chart's version", c.checkVersion)
	t.Run("a sandbox has no token and a read-only root", c.checkSandbox)
	t.Run("a debug container runs", c.checkDebugContainer)
	t.Run("a Job with a sidecar finishes", c.checkJobWithSidecar)
	t.Run("a rolling restart misses no Pod", c.checkRollingRestart)
	t.Run("a change of templates needs no restart", c.checkTemplatesChange)
	t.Run("memory stays under the limit", c.checkMemory)
	t.Run("uninstalling leaves only the CRDs", c.checkUninstall)
}

func (c *cluster) checkHelmTest(t *testing.T) {
	output, err := c.helm("test", release)
	must(t, err)
	// helm test also passes for a chart that has no test.
	if !strings.Contains(output, "Succeeded") {
		t.Errorf("no test Pod succeeded:\n%s", output)
	}
}

func (c *cluster) checkDoctor(t *testing.T) {
	binary, err := localcluster.Binary()
	must(t, err)
	output, err := run(command(c.ctx, binary, "doctor", "--kubeconfig", c.kubeconfig, "--namespace", workloadNamespace))
	must(t, err)
	t.Log("\n" + output)
	// A check that could not be made is only a warning, which leaves the exit status 0.
	for _, check := range []string{"registration", "certificate", "replicas", "admission"} {
		if !regexp.MustCompile(`(?m)^ok +` + check + ":").MatchString(output) {
			t.Errorf("doctor does not say that the check %s is ok", check)
		}
	}
}

func (c *cluster) checkVersion(t *testing.T) {
	var chart struct {
		AppVersion string `json:"appVersion"`
	}
	content, err := os.ReadFile(filepath.Join(current.chart(), "Chart.yaml"))
	must(t, err)
	must(t, yaml.Unmarshal(content, &chart))

	pod := newPod("version", "", corev1.Container{
		Name: "main", Image: current.image(), ImagePullPolicy: corev1.PullNever, Args: []string{"version"},
	})
	if got, want := c.runPod(t, pod), "undercoat v"+chart.AppVersion+" "; !strings.HasPrefix(got, want) {
		t.Errorf("the image prints %q, want it to start with %q", got, want)
	}
}

func (c *cluster) checkTemplatesChange(t *testing.T) {
	before := c.replicaNames(t)
	hasNewValue := func() error {
		pod, err := c.pods().Create(c.ctx, unscheduledPod("named"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && pod.Labels["named"] != "second" {
			return fmt.Errorf("a Pod got the labels %v", pod.Labels)
		}
		return err
	}
	must(t, c.upgrade(current, "--set=templates.named.template.metadata.labels.named=second"))
	c.await(t, "the new template", hasNewValue)

	err := c.upgrade(current, "--set=templates.named.template.spec.hostNetwrok=true")
	if err == nil || !strings.Contains(err.Error(), "hostNetwork") {
		t.Errorf("an upgrade with a misspelt field should fail and name the right one, got %v", err)
	}
	// Either replica may answer, so one request would not do.
	for range 20 {
		must(t, hasNewValue())
	}
	if after := c.replicaNames(t); !slices.Equal(before, after) {
		t.Errorf("the replicas %q were replaced by %q", before, after)
	}
}

// nodeSummary is the part of a kubelet's /stats/summary that holds containers' memory.
type nodeSummary struct {
	Pods []struct {
		PodRef     struct{ UID string }
		Containers []struct {
			Memory struct {
				Time            time.Time
				WorkingSetBytes int64
			}
		}
	}
}

// A container over its limit is killed and so never measured. The check is therefore that none was
// restarted, and that each stays within GOMEMLIMIT, which is four fifths of the limit.
func (c *cluster) checkMemory(t *testing.T) {
	c.whileCreatingPods(t, func() {})
	loadEnded := time.Now()
	for _, replica := range c.awaitReplicas(t, current, defaultReplicas) {
		var used int64
		c.await(t, "the kubelet to measure "+replica.Name, func() (err error) {
			used, err = c.workingSet(replica, loadEnded)
			return err
		})
		limit := replica.Spec.Containers[0].Resources.Limits.Memory().Value()
		t.Logf("%s uses %d MiB of %d", replica.Name, used>>20, limit>>20)
		if used > limit*4/5 {
			t.Errorf("%s uses more than four fifths of its memory limit", replica.Name)
		}
	}
	c.checkNoRestarts(t)
}

// workingSet asks the kubelet, since a cluster need not have the metrics server.
func (c *cluster) workingSet(pod corev1.Pod, since time.Time) (int64, error) {
	body, err := c.client.CoreV1().RESTClient().Get().Resource("nodes").Name(pod.Spec.NodeName).
		SubResource("proxy").Suffix("stats/summary").Param("only_cpu_and_memory", "true").DoRaw(c.ctx)
	if err != nil {
		return 0, err
	}
	var summary nodeSummary
	if err := json.Unmarshal(body, &summary); err != nil {
		return 0, err
	}
	for _, measured := range summary.Pods {
		for _, container := range measured.Containers {
			if memory := container.Memory; measured.PodRef.UID == string(pod.UID) && memory.WorkingSetBytes > 0 && memory.Time.After(since) {
				return memory.WorkingSetBytes, nil
			}
		}
	}
	return 0, errors.New("it has no recent figure")
}

func (c *cluster) checkUninstall(t *testing.T) {
	c.saveTemplate(t, "kept", "template: {metadata: {labels: {kept: 'yes'}}}")
	_, err := c.helm("uninstall", release, "--wait")
	must(t, err)
	c.await(t, "the replicas to stop", func() error {
		replicas, err := c.listReplicas()
		if err == nil && len(replicas) > 0 {
			return fmt.Errorf("%d are left", len(replicas))
		}
		return err
	})

	// These come after the replicas have stopped, because a replica could write an object again.
	found, err := c.findUndercoat()
	must(t, err)
	if !slices.Equal(found, leftByUninstall) {
		t.Errorf("the cluster has %q, want %q", found, leftByUninstall)
	}
	secrets, err := c.client.CoreV1().Secrets(installNamespace).List(c.ctx, metav1.ListOptions{})
	must(t, err)
	for _, secret := range secrets.Items {
		t.Errorf("the Secret %s is left", secret.Name)
	}
	if _, err := c.dynamic.Resource(clusterTemplates).Get(c.ctx, "kept", metav1.GetOptions{}); err != nil {
		t.Errorf("a stored template should stay: %v", err)
	}
	pod, err := c.pods().Create(c.ctx, unscheduledPod("named"), metav1.CreateOptions{})
	must(t, err)
	if len(pod.Labels) > 0 {
		t.Errorf("a Pod still got the labels %v", pod.Labels)
	}
}
