package cases

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// server is a control plane with Undercoat running. Its client keeps the warnings it gets.
type server struct {
	*localcluster.Cluster
	client   client.Client
	warnings []string
	// recorder is nil unless the reviews are being recorded.
	recorder *recorder
}

func (s *server) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	s.warnings = append(s.warnings, text)
}

func startServer(t *testing.T) *server {
	t.Helper()
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	_, err = cluster.Kubectl(t.Context(), "apply", "-f", crdFile)
	must(t, err)
	must(t, cluster.InstallChart(t.Context(), localcluster.Values{"clusterName": "local", "clusterLabels": map[string]string{"env": "dev"}}))

	s := &server{Cluster: cluster}
	config := cluster.Config()
	config.WarningHandlerWithContext = s
	s.client, err = client.New(config, client.Options{})
	must(t, err)
	if *record {
		s.recorder = startRecorder(t, s)
	} else {
		_, err = cluster.StartWebhook(t.Context(), localcluster.WebhookOptions{Args: templateFileArgs(t)})
		must(t, err)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCluster(t *testing.T) {
	s := startServer(t)
	t.Run("a sandbox's Pod passes the restricted level", func(t *testing.T) { testASandboxsPodPassesTheRestrictedLevel(t, s) })
	t.Run("OpenSandbox's own containers are left alone", func(t *testing.T) { testOpenSandboxsContainersAreLeftAlone(t, s) })
	t.Run("a sandbox has limits at every size", func(t *testing.T) { testASandboxHasLimitsAtEverySize(t, s) })
	t.Run("OpenSandbox's template file keeps its mounts", func(t *testing.T) { testATemplateFileKeepsItsMounts(t, s) })
	minor, err := localcluster.KubernetesMinor(t.Context())
	must(t, err)
	t.Run("the recipe enforces builtin.sandbox", func(t *testing.T) { testTheRecipeEnforcesTheSandbox(t, s, minor) })
	eachCase(t, "cluster", minor, func(t *testing.T, c testCase) {
		for _, fault := range c.faults(s.run(t, c)) {
			t.Error(fault)
		}
	})
	if s.recorder != nil && !t.Failed() {
		s.recorder.write(t)
	}
}

// run submits the case's object once, when the cluster is ready for it. It never tries again,
// because that would hide an answer that is wrong only now and then.
func (s *server) run(t *testing.T, c testCase) outcome {
	must(t, s.CreateNamespace(t.Context(), c.namespace, c.Get("labels").StringMap()))
	for _, object := range c.Get("setup").Items() {
		if object.At("metadata", "namespace") == nil {
			object = object.WithAt([]string{"metadata", "namespace"}, jsontree.NewString(c.namespace))
		}
		must(t, s.save(t, object))
		s.awaitPlugin(t, c.namespace, object)
	}

	known := []*jsontree.Node{c.namespaceObject()}
	var refusals []error
	for _, template := range c.templates() {
		s.recorder.forget()
		if err := s.save(t, template); err != nil {
			s.recorder.keep(c, known)
			refusals = append(refusals, err)
		} else {
			known = append(known, template)
		}
	}
	if len(refusals) > 0 || c.Get("invalid") != nil {
		return outcome{refusal: errors.Join(refusals...)}
	}

	s.awaitTemplates(t, c)
	s.recorder.forget()
	defer s.recorder.keep(c, known)
	return s.admit(t, c.object(), c.Get("submit").Text())
}

func asUnstructured(object *jsontree.Node) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object.Value().(map[string]any)}
}

// save creates an object for the length of the test.
func (s *server) save(t *testing.T, object *jsontree.Node) error {
	saved := asUnstructured(object)
	if err := s.client.Create(t.Context(), saved); err != nil {
		return err
	}
	t.Cleanup(func() {
		must(t, wait.PollUntilContextTimeout(context.Background(), 30*time.Millisecond, 10*time.Second, true, func(ctx context.Context) (bool, error) {
			return client.IgnoreNotFound(s.client.Delete(ctx, saved)) == nil, nil
		}))
	})
	return nil
}

// admit makes a dry run.
func (s *server) admit(t *testing.T, object *jsontree.Node, submit string) outcome {
	s.warnings = nil
	stored := asUnstructured(object)
	var err error
	switch submit {
	case "apply":
		err = s.client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(stored), client.DryRunAll, client.FieldOwner("author"))
	default:
		err = s.client.Create(t.Context(), stored, client.DryRunAll)
	}
	if err != nil {
		return outcome{refusal: err}
	}
	data, err := stored.MarshalJSON()
	must(t, err)
	return outcome{object: jsontree.MustParse(string(data)), warnings: slices.Clone(s.warnings)}
}

// withoutPluginAdditions drops the token volume and the two tolerations that every Pod gets.
func withoutPluginAdditions(object *jsontree.Node) *jsontree.Node {
	if strings.HasPrefix(object.Get("name").Text(), "kube-api-access-") || object.Get("tolerationSeconds").Text() == "300" {
		return nil
	}
	if object.Kind() != jsontree.Array {
		return object.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node { return withoutPluginAdditions(value) })
	}
	kept := object.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return withoutPluginAdditions(item) })
	if kept != object && kept.Len() == 0 {
		return nil
	}
	return kept
}
