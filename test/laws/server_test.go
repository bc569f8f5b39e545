package laws

import (
	"context"
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

const templatesPath = "/apis/undercoat.dev/v1alpha1/clusterbasetemplates"

// server is a control plane with Undercoat running.
type server struct {
	client  rest.Interface
	cluster *localcluster.Cluster
	// hasMorePlugins is set for the server of startServerWith(t, true).
	hasMorePlugins bool
}

func startServer(t *testing.T) server {
	t.Helper()
	return startServerWith(t, false)
}

// startServerWith can add the optional plugins that change Pods, other seconds for the default
// tolerations, and the gates that later versions of Kubernetes turn on.
func startServerWith(t *testing.T, morePlugins bool) server {
	t.Helper()
	minor, err := localcluster.KubernetesMinor(t.Context())
	must(t, err)
	args := []string{"--allow-privileged"}
	var webhook localcluster.WebhookOptions
	if morePlugins {
		webhook.Args = []string{"--default-toleration-seconds=120"}
		args = append(args, "--enable-admission-plugins=AlwaysPullImages,ExtendedResourceToleration",
			"--default-not-ready-toleration-seconds=120", "--default-unreachable-toleration-seconds=120")
	}
	if morePlugins && minor >= 34 {
		args = append(args, "--feature-gates=ContainerRestartRules=true,EnvFiles=true,ImageVolume=true")
	}
	if minor >= 34 {
		args = append(args, "--feature-gates=HostnameOverride=true")
	} else {
		draw.ForgetNewerTraits()
	}
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true, APIServerArgs: args})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	_, err = cluster.Apply(t.Context(), prerequisites)
	must(t, err)
	must(t, cluster.InstallChart(t.Context(), nil))
	_, err = cluster.StartWebhook(t.Context(), webhook)
	must(t, err)

	config := cluster.Config()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	clients, err := kubernetes.NewForConfig(config)
	must(t, err)
	return server{client: clients.CoreV1().RESTClient(), cluster: cluster, hasMorePlugins: morePlugins}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// admit makes a dry run of a Pod, by server-side apply or by create.
func (s server) admit(ctx context.Context, pod tree, apply bool) (stored tree, warnings []string, err error) {
	request := s.client.Post().SetHeader("Content-Type", "application/json")
	if apply {
		request = s.client.Patch(types.ApplyPatchType).Name("pod")
	}
	result := request.Namespace("default").Resource("pods").SetHeader("Accept", "application/json").
		Param("dryRun", "All").Param("fieldManager", "author").Param("fieldValidation", "Strict").
		Body([]byte(encode(pod))).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, nil, err
	}
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	data, _ := result.Raw()
	stored, err = decode(data)
	return stored, warnings, err
}

func (s server) save(ctx context.Context, resource string) error {
	return s.client.Post().AbsPath(templatesPath).SetHeader("Content-Type", "application/json").Body([]byte(resource)).Do(ctx).Error()
}

func (s server) remove(ctx context.Context, name string) error {
	return s.client.Delete().AbsPath(templatesPath, name).Do(ctx).Error()
}

// awaitTemplates returns once the webhook knows every template saved so far. Its watch delivers
// them in order, so it is enough to save an empty one and wait for that.
func (s server) awaitTemplates(ctx context.Context, marker string) error {
	if err := s.save(ctx, resource(marker, tree{})); err != nil {
		return err
	}
	pod := naming(tree{"spec": tree{"containers": []any{tree{"name": "app", "image": draw.Image}}}}, marker)
	var refusal error
	if err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		_, _, refusal = s.admit(ctx, pod, false)
		return refusal == nil, nil
	}); err != nil {
		return fmt.Errorf("%w: %w", err, refusal)
	}
	return s.remove(ctx, marker)
}

func resource(name string, template tree) string {
	return resourceWith(name, tree{"template": template})
}

func resourceWith(name string, spec tree) string {
	return encode(tree{
		"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate",
		"metadata": tree{"name": name}, "spec": spec,
	})
}
