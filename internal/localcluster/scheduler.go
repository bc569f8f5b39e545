package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// schedulerConfig keeps every filter, and scores nodes by the Pod's preferred node affinity alone.
// A Pod that prefers no two nodes equally then always gets the same one.
const schedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
percentageOfNodesToScore: 100
profiles:
- plugins:
    score: {disabled: [{name: "*"}], enabled: [{name: NodeAffinity}]}
`

// StartScheduler starts kube-scheduler, which opens no port, and returns once it judges Pods. Create
// the Nodes first, and disable the API server's plugin TaintNodesByCondition: no kubelet makes them ready.
func (c *Cluster) StartScheduler(ctx context.Context) error {
	if c.Programs.Scheduler == "" {
		return errors.New("kube-scheduler is missing: install micromamba, or put it in KUBEBUILDER_ASSETS")
	}
	config := c.path("scheduler.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, schedulerConfig, c.Kubeconfig), 0o600); err != nil {
		return err
	}
	scheduler, err := c.run("kube-scheduler", nil, c.Programs.Scheduler, "--config="+config, "--secure-port=0")
	if err != nil {
		return err
	}
	// No node fits this Pod, so it takes no room and can be deleted at once.
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	probe, err := pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "scheduler-probe-"},
		Spec:       corev1.PodSpec{NodeSelector: map[string]string{"no-such-label": ""}, Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	err = scheduler.waitUntil(ctx, func(ctx context.Context) error {
		pod, err := pods.Get(ctx, probe.Name, metav1.GetOptions{})
		if err == nil && len(pod.Status.Conditions) == 0 {
			return errors.New("it has not judged a Pod yet")
		}
		return err
	})
	return errors.Join(err, pods.Delete(ctx, probe.Name, metav1.DeleteOptions{}))
}
