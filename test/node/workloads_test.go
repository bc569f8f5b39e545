//go:build node

package node

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
)

var clusterTemplates = v1alpha1.GroupVersion.WithResource("clusterbasetemplates")

// describeContainer prints what a process finds around it. The root's mode comes from the kernel,
// because a user other than root could not write there in any case.
const describeContainer = `
if [ -e /var/run/secrets/kubernetes.io/serviceaccount/token ]; then echo token=yes; else echo token=no; fi
awk '$2 == "/" {print "root=" substr($4, 1, 2)}' /proc/mounts
awk '$1 == "NoNewPrivs:" {print "noNewPrivileges=" $2}' /proc/self/status
if touch /tmp/file; then echo tmp=writable; fi
`

func (c *cluster) checkSandbox(t *testing.T) {
	// The plain Pod shows that the script can tell the difference.
	for _, test := range []struct{ template, want string }{
		{"", "token=yes root=rw noNewPrivileges=0 tmp=writable"},
		{"builtin.sandbox", "token=no root=ro noNewPrivileges=1 tmp=writable"},
	} {
		log := c.runPod(t, newPod("describe", test.template, shell("main", describeContainer)))
		if got := strings.Join(strings.Fields(log), " "); got != test.want {
			t.Errorf("with the template %q, the container reports %q, want %q", test.template, got, test.want)
		}
	}
}

func (c *cluster) checkDebugContainer(t *testing.T) {
	pod := c.createPod(t, newPod("debugged", "builtin.sandbox", shell("main", "sleep 3600")))
	c.await(t, "the Pod to run", func() error {
		running, err := c.pods().Get(c.ctx, pod.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if running.Status.Phase != corev1.PodRunning {
			return fmt.Errorf("it is %s", running.Status.Phase)
		}
		// This is the request of kubectl debug.
		debug := shell("debug", `awk '$1 == "CapBnd:" || $1 == "NoNewPrivs:" {print $1 $2}' /proc/self/status`)
		running.Spec.EphemeralContainers = []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon(debug)}}
		_, err = c.pods().UpdateEphemeralContainers(c.ctx, pod.Name, running, metav1.UpdateOptions{})
		return err
	})
	if got, want := c.awaitExit(t, pod.Name, "debug"), "CapBnd:0000000000000000\nNoNewPrivs:1\n"; got != want {
		t.Errorf("the debug container reports %q, want %q from its template", got, want)
	}
}

// sidecarTemplate adds a web server that never ends by itself. It takes the image's name.
const sidecarTemplate = `
template:
  spec:
    initContainers:
    - name: sidecar
      image: %q
      imagePullPolicy: IfNotPresent
      restartPolicy: Always
      command: [sh, -c, "echo from the sidecar >/tmp/index.html && exec httpd -f -p 127.0.0.1:8080 -h /tmp"]
`

func (c *cluster) checkJobWithSidecar(t *testing.T) {
	c.saveTemplate(t, "sidecar", fmt.Sprintf(sidecarTemplate, busybox))
	pod := newPod("job", "sidecar", shell("main", "for try in $(seq 120); do wget -q -O - http://127.0.0.1:8080 && exit; sleep 1; done; exit 1"))
	jobs := c.client.BatchV1().Jobs(workloadNamespace)
	job, err := jobs.Create(c.ctx, &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "with-sidecar"},
		Spec: batchv1.JobSpec{
			BackoffLimit: new(int32(0)),
			Template:     corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: pod.Annotations}, Spec: pod.Spec},
		},
	}, metav1.CreateOptions{})
	must(t, err)
	c.await(t, "the Job to end", func() error {
		if job, err = jobs.Get(c.ctx, "with-sidecar", metav1.GetOptions{}); err != nil {
			return err
		}
		if job.Status.CompletionTime == nil && job.Status.Failed == 0 {
			return fmt.Errorf("it has %d active Pods", job.Status.Active)
		}
		return nil
	})
	if job.Status.Succeeded != 1 {
		t.Errorf("the Job's container did not reach the sidecar: %v", job.Status.Conditions)
	}
}

// saveTemplate stores a ClusterBaseTemplate, and waits until it is Ready.
func (c *cluster) saveTemplate(t *testing.T, name, specYAML string) {
	t.Helper()
	var spec map[string]any
	must(t, yaml.Unmarshal([]byte(specYAML), &spec))
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ClusterBaseTemplate"))
	object.SetName(name)
	templates := c.dynamic.Resource(clusterTemplates)
	_, err := templates.Create(c.ctx, object, metav1.CreateOptions{})
	must(t, err)
	c.await(t, "the template "+name+" to be Ready", func() error {
		stored, err := templates.Get(c.ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var template v1alpha1.ClusterBaseTemplate
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &template); err != nil {
			return err
		}
		if !meta.IsStatusConditionTrue(template.Status.Conditions, "Ready") {
			return fmt.Errorf("its conditions are %v", template.Status.Conditions)
		}
		return nil
	})
}

func (c *cluster) pods() typedcorev1.PodInterface { return c.client.CoreV1().Pods(workloadNamespace) }

func shell(name, script string) corev1.Container {
	return corev1.Container{Name: name, Image: busybox, ImagePullPolicy: corev1.PullIfNotPresent, Command: []string{"sh", "-c", script}}
}

// newPod returns a Pod that names the template, unless that is empty.
func newPod(prefix, template string, container corev1.Container) *corev1.Pod {
	// Without requests, Kubernetes would request the limits of builtin.sandbox, which a node with one CPU has no room for.
	container.Resources.Requests = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("16Mi"),
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: prefix + "-"},
		Spec: corev1.PodSpec{
			Containers:                    []corev1.Container{container},
			RestartPolicy:                 corev1.RestartPolicyNever,
			TerminationGracePeriodSeconds: new(int64(1)),
			// busybox would run as root, which builtin.sandbox forbids.
			SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(int64(65532))},
		},
	}
	if template != "" {
		pod.Annotations = map[string]string{v1alpha1.TemplateAnnotation: template}
	}
	return pod
}

func (c *cluster) createPod(t *testing.T, pod *corev1.Pod) *corev1.Pod {
	t.Helper()
	created, err := c.pods().Create(c.ctx, pod, metav1.CreateOptions{})
	must(t, err)
	return created
}

// runPod returns the log of a Pod's one container, once that has succeeded.
func (c *cluster) runPod(t *testing.T, pod *corev1.Pod) string {
	t.Helper()
	return c.awaitExit(t, c.createPod(t, pod).Name, pod.Spec.Containers[0].Name)
}

// awaitExit returns a container's log, once it has succeeded.
func (c *cluster) awaitExit(t *testing.T, podName, container string) string {
	t.Helper()
	var exit *corev1.ContainerStateTerminated
	c.await(t, container+" of "+podName+" to end", func() error {
		pod, err := c.pods().Get(c.ctx, podName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses) {
			if status.Name != container {
				continue
			}
			if exit = status.State.Terminated; exit == nil {
				return fmt.Errorf("its state is %v", &status.State)
			}
			return nil
		}
		return fmt.Errorf("it has not started, and the Pod's conditions are %v", pod.Status.Conditions)
	})
	log, err := c.containerLog(workloadNamespace, podName, container)
	must(t, err)
	if exit.ExitCode != 0 {
		t.Fatalf("%s of %s ended with status %d: %s\n%s", container, podName, exit.ExitCode, exit.Message, log)
	}
	return log
}
