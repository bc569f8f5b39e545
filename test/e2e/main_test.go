// Package e2e tests the built binary and the chart against a real kube-apiserver and etcd.
//
// The tests share one cluster and run one after another. Each leaves Undercoat running.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// patience is generous, because only a failing test waits that long.
const patience = time.Minute

var (
	cluster *localcluster.Cluster
	replica *localcluster.Webhook
	values  = localcluster.Values{"clusterName": "prod-eu"}
)

func TestMain(m *testing.M) { os.Exit(run(m)) }

func run(m *testing.M) (code int) {
	ctx := context.Background()
	var err error
	if cluster, err = localcluster.Start(ctx, localcluster.Options{}); err == nil {
		if err = install(ctx); err == nil {
			code = m.Run()
		}
		if code != 0 && replica != nil {
			fmt.Fprintln(os.Stderr, "The webhook's log:\n"+replica.Logs())
		}
		err = errors.Join(err, cluster.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

func install(ctx context.Context) error {
	if err := cluster.InstallChart(ctx, values); err != nil {
		return err
	}
	return startReplica(ctx)
}

func startReplica(ctx context.Context) (err error) {
	replica, err = cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
	return err
}

// stopReplica stops the webhook for the rest of the test.
func stopReplica(t *testing.T) {
	t.Helper()
	check(t, replica.Stop())
	t.Cleanup(func() { check(t, startReplica(context.Background())) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := try(); err != nil; err = try() {
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func newNamespace(t *testing.T, name string) string {
	t.Helper()
	check(t, cluster.CreateNamespace(t.Context(), name, nil))
	return name
}

// reply is what a user gets from kubectl.
type reply struct {
	object *jsontree.Node
	stderr string
	err    error
}

func kubectl(input string, args ...string) reply {
	var stdout, stderr bytes.Buffer
	command := cluster.Command(context.Background(), cluster.Programs.Kubectl, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); err != nil {
		return reply{stderr: stderr.String(), err: fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, &stderr)}
	}
	object, _ := jsontree.Parse(stdout.Bytes()) // nil for output that is not JSON
	return reply{object: object, stderr: stderr.String()}
}

func apply(namespace, manifest string) reply {
	return kubectl(manifest, "apply", "--server-side", "-n", namespace, "-o", "json", "-f", "-")
}

func dryRun(namespace, manifest string) reply {
	return kubectl(manifest, "create", "--dry-run=server", "-n", namespace, "-o", "json", "-f", "-")
}

func get(args ...string) reply { return kubectl("", append([]string{"get", "-o", "json"}, args...)...) }

// has returns an error unless the request passed and the dotted path holds this text. Absent is "".
// A number in the path is a position in a list.
func (r reply) has(path, want string) error {
	if r.err != nil {
		return r.err
	}
	value := r.object
	for key := range strings.SplitSeq(path, ".") {
		if at, err := strconv.Atoi(key); err == nil && at < len(value.Items()) {
			value = value.Items()[at]
		} else {
			value = value.Get(key)
		}
	}
	if got := value.Text(); got != want {
		return fmt.Errorf("%s is %q, want %q", path, got, want)
	}
	return nil
}

// refused returns an error unless the request failed with all these words.
func (r reply) refused(words ...string) error {
	if r.err == nil {
		return errors.New("the request was allowed")
	}
	return mentions(r.stderr, words...)
}

func mentions(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("no %q in: %s", word, text)
		}
	}
	return nil
}

func template(kind, name, spec string) string {
	return "---\n" + fmt.Sprintf(`{apiVersion: undercoat.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: %s}`, kind, name, spec)
}

// poolTemplate sets the node selector that poolPath reads.
func poolTemplate(name, pool string) string {
	return template("ClusterBaseTemplate", name, `{template: {spec: {nodeSelector: {pool: `+pool+`}}}}`)
}

const poolPath = "spec.nodeSelector.pool"

func annotations(templates string) string {
	if templates == "" {
		return "{}"
	}
	return fmt.Sprintf("{undercoat.dev/template: %q}", templates)
}

func pod(name, templates string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: %s, annotations: %s}, spec: {containers: [{name: app, image: "app:1"}]}}`,
		name, annotations(templates))
}

func deployment(name, own, onPods string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s, annotations: %[2]s}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}, annotations: %[3]s}
    spec: {containers: [{name: app, image: "app:1"}]}`, name, annotations(own), annotations(onPods))
}

// awaitReady waits until the template's status describes its spec and has this Ready status.
func awaitReady(t *testing.T, status string, template ...string) (found reply) {
	t.Helper()
	eventually(t, func() error {
		found = get(template...)
		if err := found.has("status.observedGeneration", found.object.At("metadata", "generation").Text()); err != nil {
			return err
		}
		return reply{object: found.object.At("status", "conditions").Items()[0]}.has("status", status)
	})
	return found
}
