//go:build node

package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const (
	installNamespace  = "undercoat-e2e"
	workloadNamespace = "undercoat-e2e-workloads"
	// release also names the chart's Deployment, Service and Lease.
	release = "undercoat"

	// patience limits each wait. It is long because an emulated node can take minutes to start a Pod.
	patience = 10 * time.Minute
)

var (
	namespaces = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	crds       = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	// installedResources are those by which an installation can be found.
	installedResources = []schema.GroupVersionResource{
		namespaces,
		crds,
		{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "mutatingwebhookconfigurations"},
		{Group: "admissionregistration.k8s.io", Version: "v1", Resource: "validatingwebhookconfigurations"},
		{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterroles"},
		{Group: "rbac.authorization.k8s.io", Version: "v1", Resource: "clusterrolebindings"},
		{Group: "apps", Version: "v1", Resource: "deployments"},
	}

	// leftByUninstall is sorted, and is all that findUndercoat may find after helm uninstall.
	leftByUninstall = []objectName{
		{crds, "", "basetemplates.undercoat.dev"},
		{crds, "", "clusterbasetemplates.undercoat.dev"},
		{namespaces, "", installNamespace},
		{namespaces, "", workloadNamespace},
	}
)

// cluster is the cluster that the suite was given.
type cluster struct {
	// ctx ends when the suite is interrupted or runs out of time.
	ctx         context.Context
	kubeconfig  string
	contextName string
	helmProgram string
	client      kubernetes.Interface
	dynamic     dynamic.Interface
}

// connect reads only the given file. client-go's usual loader would fall back to the settings of a Pod.
func connect(ctx context.Context, kubeconfig string) (*cluster, error) {
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, fmt.Errorf("reading E2E_KUBECONFIG: %w", err)
	}
	if file.CurrentContext == "" {
		return nil, fmt.Errorf("%s has no current-context: E2E_KUBECONFIG must name one cluster", kubeconfig)
	}
	config, err := clientcmd.NewDefaultClientConfig(*file, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading E2E_KUBECONFIG: %w", err)
	}
	config.QPS, config.Burst, config.Timeout = 50, 100, time.Minute
	c := &cluster{ctx: ctx, kubeconfig: kubeconfig, contextName: file.CurrentContext}
	if c.client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.dynamic, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	c.helmProgram, err = localcluster.FindHelm(ctx)
	return c, err
}

type objectName struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

func (o objectName) String() string {
	if o.namespace == "" {
		return o.resource.Resource + "/" + o.name
	}
	return o.resource.Resource + "/" + o.name + " in " + o.namespace
}

// findUndercoat lists the objects that have Undercoat's name in theirs, or the chart's label.
func (c *cluster) findUndercoat() ([]objectName, error) {
	var found []objectName
	for _, resource := range installedResources {
		list, err := c.dynamic.Resource(resource).List(c.ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			if strings.Contains(item.GetName(), "undercoat") || item.GetLabels()["app.kubernetes.io/name"] == "undercoat" {
				found = append(found, objectName{resource, item.GetNamespace(), item.GetName()})
			}
		}
	}
	slices.SortFunc(found, func(a, b objectName) int { return strings.Compare(a.String(), b.String()) })
	return found, nil
}

// checkUnused protects an installation that is not the suite's: cleaning up deletes the CRDs, and every template with them.
func (c *cluster) checkUnused() error {
	found, err := c.findUndercoat()
	if err == nil && len(found) > 0 {
		return fmt.Errorf("the cluster already has Undercoat, so the suite leaves it alone: use another cluster, or remove %q", found)
	}
	return err
}

// claim makes the namespaces for one test, and removes all that the test installed when it ends.
func (c *cluster) claim(t *testing.T) {
	t.Helper()
	must(t, c.checkUnused())
	// Of two suites that start at once, only one gets past this line, and only that one cleans up.
	must(t, c.createNamespace(installNamespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}))
	t.Cleanup(func() {
		uninterrupted := *c
		uninterrupted.ctx = context.WithoutCancel(c.ctx)
		if t.Failed() {
			uninterrupted.logState(t)
		}
		uninterrupted.cleanUp(t)
	})
	must(t, c.createNamespace(workloadNamespace, nil))
	c.await(t, "the default ServiceAccount", func() error {
		_, err := c.client.CoreV1().ServiceAccounts(workloadNamespace).Get(c.ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (c *cluster) createNamespace(name string, labels map[string]string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
	_, err := c.client.CoreV1().Namespaces().Create(c.ctx, namespace, metav1.CreateOptions{})
	return err
}

// cleanUp deletes only objects that the suite is known to make, not whatever findUndercoat finds.
func (c *cluster) cleanUp(t *testing.T) {
	if _, err := c.helm("uninstall", release, "--ignore-not-found"); err != nil {
		t.Error(err)
	}
	c.await(t, "the cluster to be clean", func() error {
		found, err := c.findUndercoat()
		if err != nil || len(found) == 0 {
			return err
		}
		problems := []error{fmt.Errorf("it still has %q", found)}
		for _, object := range found {
			if slices.Contains(leftByUninstall, object) {
				problems = append(problems, c.dynamic.Resource(object.resource).Delete(c.ctx, object.name, metav1.DeleteOptions{}))
			}
		}
		return errors.Join(problems...)
	})
}

// logState prints the warnings and logs that explain a failure, since cleaning up deletes them.
func (c *cluster) logState(t *testing.T) {
	for _, namespace := range []string{installNamespace, workloadNamespace} {
		events, eventsErr := c.client.CoreV1().Events(namespace).List(c.ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
		pods, podsErr := c.client.CoreV1().Pods(namespace).List(c.ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err := errors.Join(eventsErr, podsErr); err != nil {
			t.Log(err)
			continue
		}
		for _, event := range events.Items {
			t.Logf("%s/%s: %s: %s", namespace, event.InvolvedObject.Name, event.Reason, event.Message)
		}
		for _, pod := range pods.Items {
			log, err := c.containerLog(namespace, pod.Name, pod.Spec.Containers[0].Name)
			if err != nil {
				log = err.Error()
			}
			t.Logf("%s/%s is %s. Its log:\n%s", namespace, pod.Name, pod.Status.Phase, log)
		}
	}
}

func (c *cluster) containerLog(namespace, pod, container string) (string, error) {
	options := &corev1.PodLogOptions{Container: container, TailLines: new(int64(100))}
	log, err := c.client.CoreV1().Pods(namespace).GetLogs(pod, options).DoRaw(c.ctx)
	return string(log), err
}

// await calls check until it returns nil. Its last error says why the wait failed.
func (c *cluster) await(t *testing.T, what string, check func() error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(c.ctx, time.Second, patience, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("waiting for %s: %v: %v", what, err, last)
	}
}

func (c *cluster) helm(args ...string) (string, error) {
	args = append(args, "--kubeconfig", c.kubeconfig, "--namespace", installNamespace, "--timeout", patience.String())
	return run(command(c.ctx, c.helmProgram, args...))
}

// command leaves out the variables by which a program could reach another cluster, such as HELM_KUBEAPISERVER.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "HELM_") || strings.HasPrefix(variable, "KUBERNETES_") || strings.HasPrefix(variable, "KUBECONFIG=")
	})
	return cmd
}

func run(cmd *exec.Cmd) (string, error) {
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return string(output), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
