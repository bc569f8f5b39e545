package localcluster

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// Release is the Helm release, and the name of its Deployment, Service and webhook configurations.
	Release = "undercoat"
	// Namespace is where the chart is installed.
	Namespace = "undercoat-system"
)

// Values are the chart's values, as a JSON tree.
type Values map[string]any

// InstallChart installs the chart, or upgrades it to exactly these values, with further arguments
// for helm. Running webhooks see changed ConfigMaps at once, and changed arguments when restarted.
//
// It sets service.port itself, because only root can bind 443.
func (c *Cluster) InstallChart(ctx context.Context, values Values, helmArgs ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	return c.InstallChartFrom(ctx, filepath.Join(root, chartPath), values, helmArgs...)
}

// InstallChartFrom is [Cluster.InstallChart] for the chart in another folder, such as the released one.
func (c *Cluster) InstallChartFrom(ctx context.Context, chart string, values Values, helmArgs ...string) error {
	encoded, err := json.Marshal(values)
	if err != nil {
		return err
	}
	helm := c.Command(ctx, c.Programs.Helm, append([]string{
		"upgrade", "--install", Release, chart,
		"--namespace", Namespace, "--create-namespace",
		"--reset-values", "--values", "-", "--set", fmt.Sprintf("service.port=%d", c.servicePort),
	}, helmArgs...)...)
	helm.Stdin = bytes.NewReader(encoded)
	if _, err := output(helm); err != nil {
		return err
	}
	err = c.apiServer.waitUntil(ctx, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath(clusterTemplatesPath).Do(ctx).Error()
	})
	if err != nil {
		return err
	}
	return c.SyncVolumes(ctx)
}

// UninstallChart runs `helm uninstall`. Stop the webhooks first, as deleting the Deployment would.
func (c *Cluster) UninstallChart(ctx context.Context) error {
	_, err := c.Helm(ctx, "uninstall", Release, "--namespace", Namespace)
	return err
}

// ServiceAddress returns the host:port at which the API server calls the webhook.
func (c *Cluster) ServiceAddress(ctx context.Context) (string, error) {
	services := c.Client.CoreV1().Services(Namespace)
	service, err := services.Get(ctx, Release, metav1.GetOptions{})
	if err != nil {
		return "", err
	}
	port := int(service.Spec.Ports[0].Port)
	if service.Spec.Type != corev1.ServiceTypeExternalName && canListen(hostPort(service.Spec.ClusterIP, 0)) {
		return hostPort(service.Spec.ClusterIP, port), nil
	}
	// macOS has 127.0.0.1 alone on loopback, so there the Service becomes a name for it.
	alias := fmt.Appendf(nil, `{"spec": {"type": "ExternalName", "externalName": %q}}`, loopback)
	_, err = services.Patch(ctx, Release, types.MergePatchType, alias, metav1.PatchOptions{})
	return hostPort(loopback, port), err
}

func (c *Cluster) podSpec(ctx context.Context) (corev1.PodSpec, error) {
	deployment, err := c.Client.AppsV1().Deployments(Namespace).Get(ctx, Release, metav1.GetOptions{})
	if err != nil {
		return corev1.PodSpec{}, fmt.Errorf("is the chart installed? %w", err)
	}
	return deployment.Spec.Template.Spec, nil
}

// ServicePort returns the service.port for a caller that installs the chart without InstallChart.
func (c *Cluster) ServicePort() int { return c.servicePort }
