package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	valueConfigMap = "undercoat-templates"
	isRejected     = `undercoat_templates_rejected{source="chart"} 1`
	isNotRejected  = `undercoat_templates_rejected{source="chart"} 0`
)

// guard is a policy that sets a Pod's subdomain, with further keys of its spec as JSON.
func guard(subdomain string, more ...string) string {
	keys := append(more, `"match": {}`, `"overrides": [{"patch": [{"path": "/spec/subdomain", "value": "`+subdomain+`"}]}]`)
	return "{" + strings.Join(keys, ", ") + "}"
}

const misspeltField = `"template": {"spec": {"nodeSelectr": {"a": "b"}}}`

// testTemplatesValue follows the chart's templates through good and bad upgrades. The steps build on each other.
func (r release) testTemplatesValue(t *testing.T) {
	ctx := t.Context()
	must(t, r.InstallChart(ctx, localcluster.Values{"templates": map[string]json.RawMessage{"guard": []byte(guard("first", misspeltField))}}))
	start := func(options localcluster.WebhookOptions) *localcluster.Webhook {
		started, err := r.StartWebhook(ctx, options)
		must(t, err)
		t.Cleanup(started.Kill)
		return started
	}
	replica := start(localcluster.WebhookOptions{NoWait: true})

	t.Run("a first install with a bad value is not ready and says why", func(t *testing.T) {
		eventually(t, func() error {
			return errors.Join(mentions(replica.Logs(), "no good ones were saved", "nodeSelectr"), metricsOf(t, replica, isRejected))
		})
		r.doctorSays(t, "no new replica gets ready", "nodeSelectr")
		if replica.CheckReady(ctx) == nil {
			t.Error("the replica is ready without its policy")
		}
		if holder := r.kubectl(t, "get", "lease/undercoat", inNamespace, "--output=jsonpath={.spec.holderIdentity}"); holder != "" {
			t.Errorf("the replica has taken the lease, as %s", holder)
		}
	})

	t.Run("an upgrade takes effect without the mount", func(t *testing.T) {
		must(t, r.upgradeGuard(t, guard("first")))
		must(t, replica.WaitReady(ctx))
		eventually(t, func() error { return errors.Join(r.CheckAdmission(ctx), r.subdomainIs(t, "first")) })
		must(t, r.upgradeGuard(t, guard("second")))
		eventually(t, func() error { return errors.Join(r.subdomainIs(t, "second"), metricsOf(t, replica, isNotRejected)) })
	})

	t.Run("a bad value fails the upgrade", func(t *testing.T) {
		must(t, mentions(fmt.Sprint(r.upgradeGuard(t, guard("bad", misspeltField))), `"guard"`, "nodeSelectr", "did you mean nodeSelector"))
		must(t, mentions(fmt.Sprint(r.writeGuard(t, guard("bad", `"extends": ["builtin.restrictd"]`))), "switch off", "spec.extends[0]", "builtin.restricted"))
		must(t, mentions(fmt.Sprint(r.writeGuard(t, `{"match": `)), "denied the request", "chart/guard.yaml"))
		must(t, r.subdomainIs(t, "second"))
	})

	t.Run("no other ConfigMap is sent", func(t *testing.T) {
		const answered = `undercoat_request_duration_seconds_count{path="/validate-chart"}`
		count := func() string {
			_, rest, _ := strings.Cut(scrape(t, replica), answered)
			line, _, _ := strings.Cut(rest, "\n")
			return line
		}
		before := count()
		r.kubectl(t, "create", "configmap", "other", inNamespace, "--from-literal=a=b", "--dry-run=server")
		r.kubectl(t, "create", "configmap", valueConfigMap, "--namespace=default", "--from-literal=a=b", "--dry-run=server")
		r.kubectl(t, "label", "configmap", valueConfigMap, inNamespace, "a=b", "--dry-run=server")
		if after := count(); before == "" || after != before {
			t.Errorf("the count of requests went from %q to %q", before, after)
		}
	})

	t.Run("a policy waits for a parent that comes later in the sync", func(t *testing.T) {
		// A second replica has the same policy in a -t file too.
		file := filepath.Join(t.TempDir(), "filed.yaml")
		must(t, os.WriteFile(file, []byte(document("filed", guard("filed"))), 0o600))
		address, err := localcluster.FreeAddress()
		must(t, err)
		follower := start(localcluster.WebhookOptions{Listen: address, Args: []string{"-t", file}})
		defer follower.Kill()
		gaugesAre := func(chart, files string) error {
			return errors.Join(metricsOf(t, replica, chart), metricsOf(t, follower, chart), metricsOf(t, follower, `undercoat_templates_rejected{source="files"} `+files))
		}

		must(t, r.writeGuard(t, guard("third", `"extends": ["late"]`)))
		must(t, os.WriteFile(file, []byte(document("filed", guard("filed", `"extends": ["late"]`))), 0o600))
		eventually(t, func() error { return gaugesAre(isRejected, "1") })
		must(t, r.subdomainIs(t, "second"))
		_, err = r.Apply(ctx, document("late", "{}"))
		must(t, err)
		eventually(t, func() error { return errors.Join(r.subdomainIs(t, "third"), gaugesAre(isNotRejected, "0")) })
	})

	t.Run("the cluster's policies keep their parents", func(t *testing.T) {
		_, err := r.Apply(ctx, document("child", "{extends: [guard], match: {objectSelector: {matchLabels: {child: 'true'}}}}"))
		must(t, err)
		must(t, mentions(fmt.Sprint(r.writeValue(t, nil)), `switch off the policy "child"`))
		r.kubectl(t, "delete", "clusterbasetemplate/child")
	})

	t.Run("in an outage a bad value passes, and a new replica starts with the last good one", func(t *testing.T) {
		eventually(t, func() error {
			return mentions(r.kubectl(t, "get", "configmap", valueConfigMap+"-last-good", inNamespace, "--output=jsonpath={.data}"), "third")
		})
		must(t, replica.Stop())
		must(t, r.writeGuard(t, guard("bad", `"extends": ["builtin.restrictd"]`)))
		replica = start(localcluster.WebhookOptions{})
		must(t, errors.Join(r.subdomainIs(t, "third"), metricsOf(t, replica, isRejected)))
		r.doctorSays(t, "last good ones stay in force", "builtin.restrictd")

		binary, err := localcluster.Binary()
		must(t, err)
		preview := r.Command(ctx, binary, "render", "--live", "-")
		preview.Stdin = strings.NewReader("{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}")
		output, err := preview.CombinedOutput()
		must(t, errors.Join(err, mentions(string(output), "subdomain: third", "the last good ones are used")))
	})

	t.Run("a value that comes with another image is not refused, and a rollback works", func(t *testing.T) {
		// The steps before took the file over from Helm, which would otherwise report a conflict.
		must(t, r.upgradeGuard(t, guard("newer", `"fieldOfTheNextRelease": true`), "--set=image.tag=next", "--force-conflicts"))
		r.doctorSays(t, "last good ones stay in force", "fieldOfTheNextRelease")
		must(t, r.subdomainIs(t, "third"))
		const revisionOfFirst = "2"
		_, err := r.Helm(ctx, "rollback", localcluster.Release, revisionOfFirst, inNamespace)
		must(t, err)
		eventually(t, func() error { return errors.Join(r.subdomainIs(t, "first"), metricsOf(t, replica, isNotRejected)) })
	})

	must(t, replica.Stop())
	must(t, r.UninstallChart(ctx))
}

// upgradeGuard runs helm, and unlike InstallChart leaves the mounted files as they are.
func (r release) upgradeGuard(t *testing.T, spec string, args ...string) error {
	chart, err := filepath.Abs(chartDir)
	must(t, err)
	args = append(args, inNamespace, "--reset-values", "--set-json=templates.guard="+spec, fmt.Sprint("--set=service.port=", r.ServicePort()))
	_, err = r.Helm(t.Context(), append([]string{"upgrade", localcluster.Release, chart}, args...)...)
	return err
}

// writeGuard writes the ConfigMap as an upgrade would, in a fraction of the time.
func (r release) writeGuard(t *testing.T, spec string) error {
	return r.writeValue(t, map[string]string{"guard.yaml": document("guard", spec)})
}

func document(name, spec string) string {
	return "apiVersion: undercoat.dev/v1alpha1\nkind: ClusterBaseTemplate\nmetadata: {name: " + name + "}\nspec: " + spec
}

func (r release) writeValue(t *testing.T, files map[string]string) error {
	configMaps := r.Client.CoreV1().ConfigMaps(localcluster.Namespace)
	configMap, err := configMaps.Get(t.Context(), valueConfigMap, metav1.GetOptions{})
	must(t, err)
	configMap.Data = files
	_, err = configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{})
	return err
}

func (r release) subdomainIs(t *testing.T, want string) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}}}
	pod, err := r.Client.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err == nil && pod.Spec.Subdomain != want {
		return fmt.Errorf("a Pod's subdomain is %q, want %q", pod.Spec.Subdomain, want)
	}
	return err
}

func (r release) doctorSays(t *testing.T, texts ...string) {
	t.Helper()
	binary, err := localcluster.Binary()
	must(t, err)
	eventually(t, func() error {
		report, err := r.Command(t.Context(), binary, "doctor").CombinedOutput()
		if err == nil {
			return fmt.Errorf("doctor finds no fault:\n%s", report)
		}
		return mentions(string(report), texts...)
	})
}

// scrape returns nothing while the replica does not answer.
func scrape(t *testing.T, replica *localcluster.Webhook) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+replica.MetricsAddress+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	body, err := io.ReadAll(response.Body)
	must(t, errors.Join(err, response.Body.Close()))
	return string(body)
}

func metricsOf(t *testing.T, replica *localcluster.Webhook, line string) error {
	if !strings.Contains(scrape(t, replica), line) {
		return fmt.Errorf("the metrics lack %s", line)
	}
	return nil
}

func mentions(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is missing from:\n%s", part, text)
		}
	}
	return nil
}

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}
