// Package upgrade checks that what users made with the last release works with the working tree.
package upgrade

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	valuesFile    = "testdata/values.yaml"
	templatesFile = "testdata/templates.yaml"
	podsFile      = "testdata/pods.yaml"
	bothKinds     = "clusterbasetemplates,basetemplates"
	// storedTemplates is how many templates templatesFile holds.
	storedTemplates = 8
)

// everyTemplate is what the Pods of podsFile get between them. The library's and the chart's
// templates have no status, so their revisions are seen only in the Pods' annotations.
var everyTemplate = []string{
	"builtin.restricted", "builtin.sandbox", "builtin.sizes",
	"chart-only", "web", "replaced", "policy", "tiers", "pools", "text", "tenant",
}

// ignoreEditedRevision leaves out the revision of the one built-in template that was edited since the
// release. What it gives the Pods of podsFile must still be the same.
var ignoreEditedRevision = cmpopts.AcyclicTransformer("withoutEditedRevision", func(text string) string {
	return regexp.MustCompile(`builtin\.sandbox@\w+`).ReplaceAllString(text, "builtin.sandbox")
})

// snapshot is everything that an upgrade must leave as it is.
type snapshot struct {
	// Templates holds the stored templates by kind, namespace and name.
	Templates map[string]storedTemplate
	CA        map[string][]byte
	// Pods are what the API server makes of podsFile, with the webhook's patches.
	Pods []corev1.Pod
	// Patches are what `render --live -o patch` prints for podsFile.
	Patches string
}

type storedTemplate struct {
	UID              string
	Generation       int64
	Spec             string
	Target, Revision string
}

func TestAnUpgradeKeepsTemplatesRevisionsTheCAAndPatches(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	releasedChart, err := localcluster.ReleasedChart(ctx)
	must(t, err)
	releasedBinary, err := localcluster.ReleasedBinary(ctx)
	must(t, err)
	newBinary, err := localcluster.Binary()
	must(t, err)
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })

	must(t, cluster.InstallChartFrom(ctx, releasedChart, localcluster.Values{}, "--values", valuesFile))
	releasedReplica, err := cluster.StartWebhook(ctx, localcluster.WebhookOptions{Binary: releasedBinary})
	must(t, err)
	must(t, cluster.CreateNamespace(ctx, "shop", map[string]string{"team": "retail"}))
	kubectl(t, cluster, "apply", "--filename", templatesFile)
	before := takeSnapshot(t, cluster, releasedBinary)

	// As in a rollout, the chart changes while the released replica still runs.
	must(t, cluster.InstallChart(ctx, localcluster.Values{}, "--values", valuesFile))
	must(t, releasedReplica.Stop())
	// Without this, the release's statuses would pass for the new binary's.
	eraseStatuses(t, cluster)
	_, err = cluster.StartWebhook(ctx, localcluster.WebhookOptions{Binary: newBinary})
	must(t, err)
	after := takeSnapshot(t, cluster, newBinary)

	if !cmp.Equal(before.CA, after.CA) {
		t.Error("the upgrade changed the CA Secret")
	}
	before.CA, after.CA = nil, nil // A private key does not belong in a log.
	if diff := cmp.Diff(before, after, ignoreEditedRevision); diff != "" {
		t.Errorf("the upgrade changed (-released +working tree):\n%s", diff)
	}
}

func TestTheReleasedCasesPass(t *testing.T) {
	source, err := localcluster.ReleasedSource(t.Context())
	must(t, err)
	binary, err := localcluster.Binary()
	must(t, err)
	files, err := filepath.Glob(filepath.Join(source, "examples", "*", "test.yaml"))
	must(t, err)
	if len(files) == 0 {
		t.Fatal("the release has no examples")
	}
	report := run(t, exec.CommandContext(t.Context(), binary, "test", filepath.Join(source, "examples")))
	for _, file := range files {
		if !regexp.MustCompile(`(?m)^ok +` + regexp.QuoteMeta(file)).MatchString(report) {
			t.Errorf("no case of %s passed:\n%s", file, report)
		}
	}
}

// takeSnapshot waits until every template is Ready. It then asks for each Pod once, so that a patch
// that is wrong only at first is seen.
func takeSnapshot(t *testing.T, cluster *localcluster.Cluster, binary string) snapshot {
	t.Helper()
	s := snapshot{Templates: awaitReady(t, cluster)}
	secret, err := cluster.Client.CoreV1().Secrets(localcluster.Namespace).Get(t.Context(), "undercoat-ca", metav1.GetOptions{})
	must(t, err)
	if s.CA = secret.Data; len(s.CA["ca.crt"]) == 0 {
		t.Fatal("the CA Secret holds no certificate")
	}
	s.Pods = admitPods(t, cluster)
	s.Patches = run(t, cluster.Command(t.Context(), binary, "render", "--live", "--output=patch", podsFile))
	return s
}

func admitPods(t *testing.T, cluster *localcluster.Cluster) []corev1.Pod {
	t.Helper()
	var list corev1.PodList
	must(t, json.Unmarshal([]byte(kubectl(t, cluster, "apply", "--filename", podsFile, "--dry-run=server", "--output=json")), &list))
	applied := map[string]bool{}
	for i := range list.Items {
		pod := &list.Items[i]
		pod.UID, pod.CreationTimestamp = "", metav1.Time{} // These are new each time.
		for entry := range strings.SplitSeq(pod.Annotations[v1alpha1.AppliedAnnotation], ",") {
			name, revision, _ := strings.Cut(strings.TrimSpace(entry), "@")
			applied[name] = revision != ""
		}
	}
	for _, name := range everyTemplate {
		if !applied[name] {
			t.Fatalf("no Pod got a revision of %s: they got %v", name, applied)
		}
	}
	return list.Items
}

// templateObject is either kind of template. Its spec stays text, so that a field that the API
// server drops shows whatever the Go types hold.
type templateObject struct {
	Kind     string                  `json:"kind"`
	Metadata metav1.ObjectMeta       `json:"metadata"`
	Spec     json.RawMessage         `json:"spec"`
	Status   v1alpha1.TemplateStatus `json:"status"`
}

func listTemplates(t *testing.T, cluster *localcluster.Cluster) []templateObject {
	t.Helper()
	var list struct {
		Items []templateObject `json:"items"`
	}
	must(t, json.Unmarshal([]byte(kubectl(t, cluster, "get", bothKinds, "--all-namespaces", "--output=json")), &list))
	if len(list.Items) != storedTemplates {
		t.Fatalf("the cluster has %d templates, want %d", len(list.Items), storedTemplates)
	}
	return list.Items
}

func awaitReady(t *testing.T, cluster *localcluster.Cluster) map[string]storedTemplate {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		ready := map[string]storedTemplate{}
		var waiting []string
		for _, object := range listTemplates(t, cluster) {
			key := object.Kind + " " + object.Metadata.Namespace + "/" + object.Metadata.Name
			if !meta.IsStatusConditionTrue(object.Status.Conditions, v1alpha1.ConditionReady) || object.Status.Revision == "" {
				waiting = append(waiting, fmt.Sprintf("%s: %+v", key, object.Status))
				continue
			}
			ready[key] = storedTemplate{
				UID: string(object.Metadata.UID), Generation: object.Metadata.Generation, Spec: string(object.Spec),
				Target: object.Status.Target, Revision: object.Status.Revision,
			}
		}
		if len(waiting) == 0 {
			return ready
		}
		if time.Now().After(deadline) {
			t.Fatalf("not Ready:\n%s", strings.Join(waiting, "\n"))
		}
	}
}

func eraseStatuses(t *testing.T, cluster *localcluster.Cluster) {
	t.Helper()
	for _, object := range listTemplates(t, cluster) {
		kubectl(t, cluster, "patch", object.Kind, object.Metadata.Name, "--namespace="+object.Metadata.Namespace,
			"--subresource=status", "--type=json", `--patch=[{"op": "remove", "path": "/status"}]`)
	}
}

func kubectl(t *testing.T, cluster *localcluster.Cluster, args ...string) string {
	t.Helper()
	output, err := cluster.Kubectl(t.Context(), args...)
	must(t, err)
	return output
}

func run(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, &stderr)
	}
	return string(stdout)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
