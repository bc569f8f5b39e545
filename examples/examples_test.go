// Package examples_test keeps the recipes working.
package examples_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/undercoat-dev/undercoat/internal/cli"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// recipe is a folder's name.
type recipe string

func eachRecipe(t *testing.T, test func(*testing.T, recipe)) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	for _, entry := range entries {
		if entry.IsDir() {
			t.Run(entry.Name(), func(t *testing.T) { test(t, recipe(entry.Name())) })
		}
	}
}

func (r recipe) file(name string) string { return filepath.Join(string(r), name) }

func (r recipe) hasContext() bool {
	_, err := os.Stat(r.file("context.yaml"))
	return err == nil
}

// run runs a command above the recipe's context. A warning fails the test too.
func (r recipe) run(t *testing.T, input, command string, args ...string) string {
	t.Helper()
	line := []string{command, "--cluster-name=prod-eu", "--cluster-label=env=prod"}
	if r.hasContext() {
		line = append(line, "-t", r.file("context.yaml"))
	}
	var stdout, stderr bytes.Buffer
	if code := cli.Run(t.Context(), slices.Concat(line, args), strings.NewReader(input), &stdout, &stderr); code != 0 || stderr.Len() > 0 {
		t.Fatalf("%s exits with %d: %s%s", command, code, &stdout, &stderr)
	}
	return stdout.String()
}

func (r recipe) render(t *testing.T, input, format string) string {
	t.Helper()
	return r.run(t, input, "render", "-t", r.file("template.yaml"), "-o", format, "-")
}

func (r recipe) result(t *testing.T) string {
	t.Helper()
	var inputs []string
	for _, test := range parse(t, read(t, r.file("test.yaml"))) {
		inputs = append(inputs, string(manifest.ToYAML(test.At("spec", "input"))))
	}
	return r.render(t, strings.Join(inputs, "---\n"), "yaml")
}

func TestARecipePassesItsCases(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe) {
		var output bytes.Buffer
		if cli.Run(t.Context(), []string{"test", string(r)}, nil, &output, &output) != 0 {
			t.Error(&output)
		}
		if !strings.Contains(r.result(t), "undercoat.dev/applied") {
			t.Error("the template applies to no case")
		}
	})
}

func TestASecondPassChangesNothing(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe) {
		for patch := range strings.Lines(r.render(t, r.result(t), "patch")) {
			if patch != "[]\n" {
				t.Errorf("the second pass gives %s", patch)
			}
		}
	})
}

func TestCheckFindsNothing(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe) { r.run(t, "", "check", r.file("template.yaml")) })
}

func TestTheReadmeListsEveryRecipe(t *testing.T) {
	eachRecipe(t, func(t *testing.T, r recipe) {
		if !strings.Contains(read(t, "README.md"), "("+string(r)+"/template.yaml)") {
			t.Error("README.md has no link to it")
		}
	})
}

func TestAnAPIServerAcceptsEveryTemplateAndResult(t *testing.T) {
	ctx := t.Context()
	cluster, err := localcluster.Start(ctx, localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	_, err = cluster.Client.NodeV1().RuntimeClasses().Create(ctx,
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "gvisor"}, Handler: "runsc"}, metav1.CreateOptions{})
	must(t, err)
	_, err = cluster.Kubectl(ctx, "create", "-f", "../charts/undercoat/files/crds")
	must(t, err)
	eachRecipe(t, func(t *testing.T, r recipe) {
		if r.hasContext() {
			createContext(t, cluster, r)
		}
	})
	_, err = cluster.Kubectl(ctx, "wait", "--for=condition=Established", "crd", "--all")
	must(t, err)

	eachRecipe(t, func(t *testing.T, r recipe) {
		documents := []string{read(t, r.file("template.yaml"))}
		for _, object := range parse(t, r.result(t)) {
			documents = append(documents, string(manifest.ToYAML(object)))
			// A stand-in CRD validates nothing, so the Pod inside is sent too.
			for _, field := range []string{"template", "podTemplate"} {
				if spec := object.At("spec", field, "spec"); spec != nil {
					pod := jsontree.MustParse(`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"inside"}}`)
					documents = append(documents, string(manifest.ToYAML(pod.With("spec", spec))))
				}
			}
		}
		// Server-side apply would refuse a result in which a variable is extended by a second entry.
		create := cluster.Command(ctx, cluster.Programs.Kubectl, "create", "--dry-run=server", "--warnings-as-errors", "--filename", "-")
		create.Stdin = strings.NewReader(strings.Join(documents, "---\n"))
		if output, err := create.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
	})

	// This comes last, since it puts a recipe in force.
	t.Run("remove-hostpath reaches a debug container", func(t *testing.T) { testDebugMount(t, cluster) })
}

// testDebugMount needs the webhook, because a case cannot send the request that kubectl debug sends.
func testDebugMount(t *testing.T, cluster *localcluster.Cluster) {
	ctx := t.Context()
	must(t, cluster.InstallChart(ctx, localcluster.Values{"crds": map[string]bool{"install": false}}))
	_, err := cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
	must(t, err)
	_, err = cluster.Kubectl(ctx, "create", "--filename", "remove-hostpath/template.yaml")
	must(t, err)

	const written = `{apiVersion: v1, kind: Pod, metadata: {name: debugged}, spec: {
		containers: [{name: app, image: nginx, volumeMounts: [{name: logs, mountPath: /logs}]}],
		volumes: [{name: logs, hostPath: {path: /var/log}}, {name: scratch, emptyDir: {}}]}}`
	must(t, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		preview, err := cluster.Apply(ctx, written, "--dry-run=server", "--output=json")
		return strings.Contains(preview, "undercoat.dev/applied"), err
	}))
	_, err = cluster.Apply(ctx, written)
	must(t, err)

	pods := cluster.Client.CoreV1().Pods("default")
	pod, err := pods.Get(ctx, "debugged", metav1.GetOptions{})
	must(t, err)
	pod.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon{
		Name: "debugger", Image: "busybox",
		VolumeMounts: []corev1.VolumeMount{{Name: "logs", MountPath: "/logs"}, {Name: "scratch", MountPath: "/scratch"}},
	}}}
	pod, err = pods.UpdateEphemeralContainers(ctx, pod.Name, pod, metav1.UpdateOptions{})
	must(t, err)
	if mounts := pod.Spec.EphemeralContainers[0].VolumeMounts; len(mounts) != 1 || mounts[0].Name != "scratch" {
		t.Errorf("the debug container mounts %v, want only scratch", mounts)
	}

	// The author's manifest still has the hostPath, and a sync sends it again.
	_, err = cluster.Apply(ctx, written)
	must(t, err)
}

func createContext(t *testing.T, cluster *localcluster.Cluster, r recipe) {
	t.Helper()
	for _, object := range parse(t, read(t, r.file("context.yaml"))) {
		if meta := object.Get("metadata"); object.Get("kind").Text() == "Namespace" {
			must(t, cluster.CreateNamespace(t.Context(), meta.Get("name").Text(), meta.Get("labels").StringMap()))
			continue
		}
		_, err := cluster.Apply(t.Context(), object.String())
		must(t, err)
	}
}

func parse(t *testing.T, text string) (objects []*jsontree.Node) {
	t.Helper()
	documents, err := manifest.Parse("example.yaml", []byte(text))
	must(t, err)
	for _, document := range documents {
		objects = append(objects, document.Root)
	}
	return objects
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	must(t, err)
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
