package conflict

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

func TestSideEffects(t *testing.T) {
	const (
		ofJob      = `metadata: {ownerReferences: [{apiVersion: batch/v1, kind: Job, controller: true}]}`
		plain      = `spec: {containers: [{name: app}]}`
		limits     = `limits: {cpu: "1", memory: 1Gi}`
		guaranteed = `containers: [{name: app, resources: {` + limits + `, requests: {cpu: 1000m}}}]`
		sidecar    = `spec: {containers: [{name: side, image: s}]}`
	)
	for _, c := range []struct{ name, kind, object, template, want string }{
		{"a sidecar in a Job's Pod", "Pod", ofJob + ", " + plain, sidecar, "will not finish while the added container side"},
		{"a sidecar in a CronJob", "CronJob.batch", `spec: {jobTemplate: {spec: {template: {` + plain + `}}}}`,
			`spec: {jobTemplate: {spec: {template: {` + sidecar + `}}}}`, "will not finish"},
		{"a sidecar in another Pod", "Pod", plain, sidecar, ""},
		{"a sidecar that stops with the Job", "Pod", ofJob + ", " + plain, `spec: {initContainers: [{name: side, image: s, restartPolicy: Always}]}`, ""},
		{"a container that the Job has itself", "Pod", ofJob + `, spec: {containers: [{name: side}]}`, sidecar, ""},
		{"a sidecar without limits", "Pod", `spec: {` + guaranteed + `}`, sidecar, "side costs the Pod its Guaranteed"},
		{"an init container that requests less than its limit", "Pod", `spec: {` + guaranteed + `}`,
			`spec: {initContainers: [{name: init, image: i, resources: {` + limits + `, requests: {cpu: 10m}}}]}`, "init costs the Pod its Guaranteed"},
		{"a sidecar with limits", "Pod", `spec: {` + guaranteed + `}`, `spec: {containers: [{name: side, image: s, resources: {` + limits + `}}]}`, ""},
		{"the host's network under a port", "Pod", `spec: {containers: [{name: app, ports: [{containerPort: 80}]}]}`, `spec: {hostNetwork: true}`, "into host ports"},
		{"the host's network under a host port", "Pod", `spec: {containers: [{name: app, ports: [{containerPort: 80, hostPort: 80}]}]}`, `spec: {hostNetwork: true}`, ""},
		{"the host's network under a template's port", "Pod", plain, `spec: {hostNetwork: true, containers: [{name: app, ports: [{containerPort: 80}]}]}`, ""},
		{"pod-level resources decide the class", "Pod", `spec: {resources: {` + limits + `}, ` + guaranteed + `}`, sidecar, ""},
		{"a LimitRange will fill in the sidecar", "Pod", `metadata: {annotations: {kubernetes.io/limit-ranger: set}}, spec: {` + guaranteed + `}`, sidecar, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			result, _ := resolveCase(t, kubetest.Tree(t, `{kind: `+c.kind+`, object: {`+c.object+`}, template: {`+c.template+`}}`))
			got := strings.Join(SideEffects(result, kubetest.Shape(t, c.kind)), "\n")
			if !strings.Contains(got, c.want) || c.want == "" && got != "" {
				t.Errorf("the warnings are %q, want %q", got, c.want)
			}
		})
	}
}
