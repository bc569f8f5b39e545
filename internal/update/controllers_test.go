package update_test

import (
	"testing"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/update"
)

func TestLeaveToControllers(t *testing.T) {
	const gateA, gateB, bothGates = `schedulingGates: [{name: a}]`, `schedulingGates: [{name: b}]`, `schedulingGates: [{name: a}, {name: b}]`
	for _, test := range []struct {
		name, kind, stored, write, result, want string
		isByController                          bool
	}{
		{"a gate that a controller removes stays off", "Pod", bothGates, gateA, bothGates, gateA, true},
		{"a manifest keeps the gate that is still there, and no other", "Pod", gateB, ``, bothGates, gateB, false},
		{"a Job that a controller resumes stays so", "Job.batch", `suspend: true`, `suspend: false`, `suspend: true`, `suspend: false`, true},
		{"a manifest does not resume a Job", "Job.batch", `suspend: true`, ``, `suspend: true`, `suspend: true`, false},
		{"an autoscaler's replicas survive", "Deployment.apps", `replicas: 9`, `replicas: 9`, `replicas: 2`, `replicas: 9`, true},
		{"replicas that the write changes are overridden", "Deployment.apps", `replicas: 9`, `replicas: 6`, `replicas: 2`, `replicas: 2`, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			write := pod(t, test.write)
			if test.isByController {
				write = write.WithAt([]string{"metadata", "annotations", v1alpha1.AppliedAnnotation}, jsontree.NewString("t@1"))
			}
			wantSpec(t, update.LeaveToControllers(pod(t, test.stored), write, pod(t, test.result), kubetest.Shape(t, test.kind)), test.want)
		})
	}
}
