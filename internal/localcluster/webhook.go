package localcluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	clusterTemplatesPath = "/apis/undercoat.dev/v1alpha1/clusterbasetemplates"
	// tokenLifetime outlasts any `make up`, since no kubelet renews the token.
	tokenLifetime = 365 * 24 * time.Hour
)

// WebhookOptions configure one replica. The zero value is a replica behind the Service.
type WebhookOptions struct {
	// Listen is where the replica serves, for example a FreeAddress. The default is the Service's
	// address, which one replica at a time can hold.
	Listen string
	// Args and Env are added to the Deployment's. A replica drains only if Args or extraArgs has --drain.
	Args, Env []string
	// Binary is the program to run, for example the released one. The default is that of [Binary].
	Binary string
	// NoWait returns as soon as the process runs, without waiting for it to be ready.
	NoWait bool
}

// Webhook is one running replica of `undercoat serve`.
type Webhook struct {
	*Process
	// Address, MetricsAddress and HealthAddress are the host:port of each listener.
	Address, MetricsAddress, HealthAddress string
}

// StartWebhook runs the binary with the installed Deployment's arguments, environment, volumes and
// ServiceAccount. It returns once the replica is ready and, if it holds the Service's address,
// once the API server calls it.
func (c *Cluster) StartWebhook(ctx context.Context, options WebhookOptions) (*Webhook, error) {
	webhook, err := c.launchWebhook(ctx, options)
	if err != nil || options.NoWait {
		return webhook, err
	}
	err = webhook.WaitReady(ctx)
	if err == nil && options.Listen == "" {
		err = webhook.waitUntil(ctx, c.CheckAdmission)
	}
	if err != nil {
		webhook.Kill()
		return nil, err
	}
	return webhook, nil
}

func (c *Cluster) launchWebhook(ctx context.Context, options WebhookOptions) (*Webhook, error) {
	binary := options.Binary
	if binary == "" {
		var err error
		if binary, err = Binary(); err != nil {
			return nil, err
		}
	}
	pod, err := c.podSpec(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.SyncVolumes(ctx); err != nil {
		return nil, err
	}
	webhook, err := c.chooseAddresses(ctx, options.Listen)
	if err != nil {
		return nil, err
	}
	name := c.nextReplicaName()
	kubeconfig := c.path(name + ".kubeconfig")
	if err := c.writeAccountKubeconfig(ctx, kubeconfig, pod.ServiceAccountName); err != nil {
		return nil, err
	}
	env, err := containerEnv(pod.Containers[0])
	if err != nil {
		return nil, err
	}
	args := append(withoutDrain(c.localArgs(pod.Containers[0])),
		"--kubeconfig="+kubeconfig,
		"--listen="+webhook.Address,
		"--metrics-listen="+webhook.MetricsAddress,
		"--health-listen="+webhook.HealthAddress,
	)
	webhook.Process, err = c.run(name, append(env, options.Env...), binary, append(args, options.Args...)...)
	if err != nil {
		return nil, err
	}
	return webhook, nil
}

// withoutDrain spares each stop the chart's wait for endpoints. A later --drain still wins.
func withoutDrain(args []string) []string {
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--drain=") }); i >= 0 {
		args[i] = "--drain=0s"
	}
	return args
}

func (c *Cluster) chooseAddresses(ctx context.Context, listen string) (*Webhook, error) {
	webhook := &Webhook{Address: listen}
	var serviceErr, metricsErr, healthErr error
	if listen == "" {
		webhook.Address, serviceErr = c.ServiceAddress(ctx)
	}
	webhook.MetricsAddress, metricsErr = FreeAddress()
	webhook.HealthAddress, healthErr = FreeAddress()
	return webhook, errors.Join(serviceErr, metricsErr, healthErr)
}

func (c *Cluster) nextReplicaName() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replicas++
	return fmt.Sprintf("undercoat-%d", c.replicas)
}

func (c *Cluster) writeAccountKubeconfig(ctx context.Context, path, account string) error {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(tokenLifetime.Seconds()))},
	}
	token, err := c.Client.CoreV1().ServiceAccounts(Namespace).CreateToken(ctx, account, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	return c.writeKubeconfig(path, token.Status.Token, Namespace)
}

func containerEnv(container corev1.Container) ([]string, error) {
	var env []string
	for _, variable := range container.Env {
		value := variable.Value
		if source := variable.ValueFrom; source != nil {
			if source.ResourceFieldRef == nil || source.ResourceFieldRef.Resource != "limits.memory" {
				return nil, fmt.Errorf("env %s: a local cluster resolves no valueFrom but limits.memory", variable.Name)
			}
			limit := container.Resources.Limits.Memory()
			if limit.IsZero() {
				continue
			}
			value = fmt.Sprint(limit.Value())
		}
		env = append(env, variable.Name+"="+value)
	}
	return env, nil
}

// WaitReady waits until the replica passes its readiness probe.
func (w *Webhook) WaitReady(ctx context.Context) error { return w.waitUntil(ctx, w.CheckReady) }

// CheckReady makes the readiness probe once.
func (w *Webhook) CheckReady(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+w.HealthAddress+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("/readyz answered %s", response.Status)
	}
	return errors.Join(err, response.Body.Close())
}

// CheckAdmission returns nil if the API server reaches both the mutating and the validating
// webhook. It makes a dry run of an object that each must refuse.
func (c *Cluster) CheckAdmission(ctx context.Context) error {
	probes := []struct{ path, object string }{
		{"/api/v1/namespaces/default/pods", `{"apiVersion": "v1", "kind": "Pod",
			"metadata": {"generateName": "probe-", "annotations": {"undercoat.dev/template": "no-such-template"}},
			"spec": {"containers": [{"name": "app", "image": "app"}]}}`},
		{clusterTemplatesPath, `{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate",
			"metadata": {"name": "admission-probe"}, "spec": {"template": {"spec": {"noSuchField": true}}}}`},
	}
	mutating, err := c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(ctx, Release, metav1.GetOptions{})
	if err == nil && mutating.Annotations["undercoat.dev/off"] != "" {
		probes = probes[1:]
	}
	for _, probe := range probes {
		err := c.Client.Discovery().RESTClient().Post().AbsPath(probe.path).Param("dryRun", metav1.DryRunAll).
			SetHeader("Content-Type", "application/json").Body([]byte(probe.object)).Do(ctx).Error()
		if err == nil {
			return fmt.Errorf("no webhook refused a bad object at %s", probe.path)
		}
		if !isWebhookRefusal(err) {
			return err
		}
	}
	return nil
}

// isWebhookRefusal reports whether a webhook answered with a refusal. A failed call is an internal
// error. A refusal has whatever code the webhook chose, which the API server's own checks use too,
// so only the words that the API server puts before the webhook's message tell the two apart.
func isWebhookRefusal(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && !apierrors.IsInternalError(err) &&
		strings.Contains(status.ErrStatus.Message, "denied the request")
}
