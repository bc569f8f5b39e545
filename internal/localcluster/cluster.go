// Package localcluster runs a real Kubernetes control plane on loopback, installs the chart in it
// and runs Undercoat as the chart's Deployment would. The tests, `make up` and `make demo` share it.
//
//	cluster, err := localcluster.Start(ctx, localcluster.Options{})
//	defer cluster.Stop()
//	err = cluster.InstallChart(ctx, localcluster.Values{"clusterName": "prod"})
//	webhook, err := cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
//
// There is no kubelet: Pods are stored and never run. Any number of clusters can run at once.
package localcluster

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Options configure a control plane. The zero value suits most tests.
type Options struct {
	// Dir is an empty or missing folder for data and logs, which outlives the cluster.
	// The default is a temporary folder that Stop removes.
	Dir string
	// NoControllerManager saves time and CPU where no controller is needed.
	NoControllerManager bool
	// APIServerArgs are added to kube-apiserver's arguments.
	APIServerArgs []string
}

// Cluster is a running control plane.
type Cluster struct {
	// Programs are the programs that the cluster runs.
	Programs Programs
	// Dir holds the cluster's data, and its logs in Dir/logs.
	Dir string
	// Kubeconfig is the path of an administrator's kubeconfig.
	Kubeconfig string
	// Client is an administrator's client.
	Client kubernetes.Interface

	options       Options
	config        *rest.Config
	servicePort   int
	apiServerArgs []string
	apiServer     *Process

	mu        sync.Mutex
	processes []*Process
	replicas  int

	volumesMu sync.Mutex
}

// Start starts etcd, kube-apiserver and kube-controller-manager, and returns once a Pod can be
// created in the namespace "default". ctx bounds the start only; call Stop to end the cluster.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	programs, err := FindPrograms(ctx)
	if err != nil {
		return nil, err
	}
	c := &Cluster{Programs: programs, options: options}
	if options.Dir == "" {
		c.Dir, err = os.MkdirTemp("", "undercoat-cluster-")
	} else {
		c.Dir, err = filepath.Abs(options.Dir)
	}
	if err != nil {
		return nil, err
	}
	if err := c.startControlPlane(ctx); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop ends every process of the cluster, webhooks included. It is safe to call twice.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The data is thrown away, so a graceful shutdown would only cost time.
	for _, process := range slices.Backward(c.processes) {
		process.Kill()
	}
	if c.options.Dir == "" {
		return os.RemoveAll(c.Dir)
	}
	return nil
}

// Config returns a copy of an administrator's client configuration, which has no rate limit.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// ConfigAs returns a client configuration that impersonates a user.
func (c *Cluster) ConfigAs(user string, groups ...string) *rest.Config {
	config := c.Config()
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	return config
}

// Kubectl runs kubectl as an administrator and returns its standard output.
// An error holds its standard error.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return output(c.Command(ctx, c.Programs.Kubectl, args...))
}

// Apply runs `kubectl apply` on YAML or JSON documents, with further arguments.
func (c *Cluster) Apply(ctx context.Context, documents string, args ...string) (string, error) {
	apply := c.Command(ctx, c.Programs.Kubectl, append([]string{"apply", "--filename", "-"}, args...)...)
	// Without the marker, an older kubectl takes YAML that starts with a brace for JSON.
	apply.Stdin = strings.NewReader("---\n" + documents)
	return output(apply)
}

// Helm runs helm as an administrator and returns its standard output.
// An error holds its standard error.
func (c *Cluster) Helm(ctx context.Context, args ...string) (string, error) {
	return output(c.Command(ctx, c.Programs.Helm, args...))
}

// Command prepares a program that sees this cluster and no other, for callers that need its
// standard input or standard error.
func (c *Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(isolatedEnv(), c.Env()...)
	return cmd
}

// Env returns the variables that point kubectl and helm at this cluster and away from the home folder.
func (c *Cluster) Env() []string {
	return []string{
		"KUBECONFIG=" + c.Kubeconfig,
		"KUBECACHEDIR=" + c.path("kubectl"),
		"KUBERC=off",
		"HELM_CACHE_HOME=" + c.path("helm", "cache"),
		"HELM_CONFIG_HOME=" + c.path("helm", "config"),
		"HELM_DATA_HOME=" + c.path("helm", "data"),
	}
}

// CreateNamespace creates a namespace in which Pods can be created at once: it does not wait for
// the controller manager to add the default ServiceAccount.
func (c *Cluster) CreateNamespace(ctx context.Context, name string, labels map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	if _, err := c.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	return c.createDefaultAccount(ctx, name)
}

func (c *Cluster) createDefaultAccount(ctx context.Context, namespace string) error {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err := c.Client.CoreV1().ServiceAccounts(namespace).Create(ctx, account, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// run starts a process that Stop will end.
func (c *Cluster) run(name string, env []string, program string, args ...string) (*Process, error) {
	process, err := startProcess(c.path("logs", name+".log"), env, program, args...)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.processes = append(c.processes, process)
	return process, nil
}

func (c *Cluster) path(elements ...string) string {
	return filepath.Join(c.Dir, filepath.Join(elements...))
}
