package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/controller"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/templates"
)

const (
	alwaysPull = `template: {spec: {hostPID: true, containers: [{name: "*", imagePullPolicy: Always}]}}`
	// writingPodSpec writes two defaults, and leaves that of its second container to the API server.
	writingPodSpec = `{hostPID: false, containers: [{name: app, image: "app:1", imagePullPolicy: IfNotPresent}, {name: silent, image: "app:1"}]}`
)

func writingDeployment(name, templates string, replicas int) string {
	manifest := strings.Replace(deployment(name, "", templates), `{containers: [{name: app, image: "app:1"}]}`, writingPodSpec, 1)
	return strings.Replace(manifest, "spec:\n", fmt.Sprintf("spec:\n  replicas: %d\n", replicas), 1)
}

func awaitPods(t *testing.T, namespace, app string, count int) (pods []corev1.Pod) {
	t.Helper()
	eventually(t, func() error {
		list, err := cluster.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
		check(t, err)
		if pods = list.Items; len(pods) != count {
			return fmt.Errorf("%s has %d Pods, want %d", app, len(pods), count)
		}
		return nil
	})
	return pods
}

// wantWrittenDefaults checks Pods of writingPodSpec under alwaysPull.
func wantWrittenDefaults(t *testing.T, pods []corev1.Pod, areKept bool) {
	t.Helper()
	want := "Always Always true"
	if areKept {
		want = "IfNotPresent Always false"
	}
	for _, pod := range pods {
		if got := fmt.Sprintf("%s %s %t", pod.Spec.Containers[0].ImagePullPolicy, pod.Spec.Containers[1].ImagePullPolicy, pod.Spec.HostPID); got != want {
			t.Errorf("Pod %s has the pull policies and hostPID %q, want %q", pod.Name, got, want)
		}
	}
}

func TestAWorkloadsPodsKeepTheDefaultsThatItWrites(t *testing.T) {
	ns := newNamespace(t, "written-defaults")
	installTemplates(t, map[string]string{"always-pull": alwaysPull})
	createWith(t, ns, pod("first", "always-pull"), "always-pull")

	check(t, kubectl(writingDeployment("client-side", "always-pull", 1), "apply", "-n", ns, "-f", "-").err)
	check(t, apply(ns, writingDeployment("server-side", "always-pull", 1)).err)
	check(t, kubectl(writingDeployment("created", "always-pull", 1), "create", "-n", ns, "-f", "-").err)
	chart := t.TempDir()
	check(t, os.Mkdir(filepath.Join(chart, "templates"), 0o700))
	check(t, os.WriteFile(filepath.Join(chart, "Chart.yaml"), []byte("apiVersion: v2\nname: shop\nversion: 1.0.0\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(chart, "templates", "all.yaml"), []byte(writingDeployment("helm", "always-pull", 1)), 0o600))
	helm4, err := localcluster.FindHelmVersion(t.Context(), "4.2.0")
	check(t, err)
	if output, err := cluster.Command(t.Context(), helm4, "install", "shop", chart, "-n", ns).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	cronJob := apply(ns, `---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {
  metadata: {labels: {app: nightly}, annotations: `+annotations("always-pull")+`}, spec: {restartPolicy: Never, `+writingPodSpec[1:]+`}}}}}`)
	check(t, cronJob.err)
	check(t, kubectl("", "create", "job", "now", "--from=cronjob/nightly", "-n", ns).err)

	for _, app := range []string{"client-side", "server-side", "helm", "nightly"} {
		wantWrittenDefaults(t, awaitPods(t, ns, app, 1), true)
	}
	wantWrittenDefaults(t, awaitPods(t, ns, "created", 1), false)

	t.Run("drift agrees", func(t *testing.T) {
		binary, err := localcluster.Binary()
		check(t, err)
		if output, err := cluster.Command(t.Context(), binary, "drift", "-n", ns).CombinedOutput(); err != nil || strings.Contains(string(output), "imagePullPolicy") {
			t.Errorf("%v: %s", err, output)
		}
	})
	t.Run("only the owner with that uid in that namespace counts", func(t *testing.T) {
		owners, err := controller.NewOwners(cluster.Config())
		check(t, err)
		actual := templates.Owner{Namespace: ns, Group: "batch", Kind: "CronJob", Name: "nightly", UID: cronJob.object.At("metadata", "uid").Text()}
		replaced, elsewhere := actual, actual
		replaced.UID, elsewhere.Namespace = "an earlier one", "default"
		for _, owner := range []templates.Owner{actual, replaced, elsewhere} {
			written, err := owners.WrittenPodTemplate(t.Context(), owner)
			check(t, err)
			if (written != nil) != (owner == actual) {
				t.Errorf("%v shows %q", owner, written)
			}
		}
	})
	t.Run("the template wins when reading is off", func(t *testing.T) {
		stopReplica(t)
		off, err := cluster.StartWebhook(t.Context(), localcluster.WebhookOptions{Args: []string{"--read-owners=false"}})
		check(t, err)
		defer func() { check(t, off.Stop()) }()
		check(t, apply(ns, writingDeployment("unread", "always-pull", 1)).err)
		wantWrittenDefaults(t, awaitPods(t, ns, "unread", 1), false)
	})
}

// workloadReads counts the API server's answers to a get of one Deployment or ReplicaSet, by any client.
func workloadReads(t *testing.T) (reads int) {
	t.Helper()
	metrics, err := cluster.Kubectl(t.Context(), "get", "--raw", "/metrics")
	check(t, err)
	for line := range strings.Lines(metrics) {
		isWorkload := strings.Contains(line, `resource="deployments"`) || strings.Contains(line, `resource="replicasets"`)
		if isWorkload && mentions(line, "apiserver_request_total{", `verb="GET"`) == nil {
			count, err := strconv.Atoi(strings.Fields(line)[1])
			check(t, err)
			reads += count
		}
	}
	return reads
}

func TestThePodsOfARolloutShareTheirReads(t *testing.T) {
	replicas, err := strconv.Atoi(cmp.Or(os.Getenv("UNDERCOAT_ROLLOUT_PODS"), "40"))
	check(t, err)
	ns := newNamespace(t, "rollout-reads")
	installTemplates(t, map[string]string{"pulled": alwaysPull})
	createWith(t, ns, pod("first", "pulled"), "pulled")
	before := workloadReads(t)
	check(t, apply(ns, writingDeployment("shop", "pulled", replicas)).err)
	wantWrittenDefaults(t, awaitPods(t, ns, "shop", replicas), true)
	reads := workloadReads(t) - before
	t.Logf("%d reads for %d Pods, those of kubectl and the controllers included", reads, replicas)
	if reads < 2 || reads > replicas/2 {
		t.Errorf("%d reads, want at least the two of the first Pod, and far fewer than one for each", reads)
	}
}
