package drift

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestWhichChangesDisruptPods(t *testing.T) {
	// VALUE marks what the change is to.
	const template = `{"spec":{"containers":[{"name":"app","image":"app:VALUE"}]}}`
	const sameTemplate = `{"spec":{"containers":[{"name":"app","image":"app"}]}}`
	c := comparerOf(t, addsLabel)
	for name, test := range map[string]struct {
		apiVersion, kind, spec string
		rolls, stops           bool
	}{
		"a Deployment's pod template rolls":    {"apps/v1", "Deployment", `"replicas":2,"template":` + template, true, false},
		"its other fields do not":              {"apps/v1", "Deployment", `"minReadySeconds":VALUE,"template":` + sameTemplate, false, false},
		"nor does one without replicas":        {"apps/v1", "Deployment", `"replicas":0,"template":` + template, false, false},
		"a DaemonSet's pod template rolls":     {"apps/v1", "DaemonSet", `"template":` + template, true, false},
		"OnDelete waits":                       {"apps/v1", "StatefulSet", `"updateStrategy":{"type":"OnDelete"},"template":` + template, false, false},
		"a CronJob waits for its next run":     {"batch/v1", "CronJob", `"jobTemplate":{"spec":{"template":` + template + `}}`, false, false},
		"a custom workload is taken to roll":   {"example.com/v1", "Canary", `"steps":[{"pod":` + template + `}]`, true, false},
		"a sandbox keeps its Pod":              {"agents.x-k8s.io/v1beta1", "Sandbox", `"podTemplate":` + template, false, false},
		"a Pod's image restarts it":            {"v1", "Pod", `"initContainers":[{"name":"proxy","image":"proxy:VALUE"}]`, false, true},
		"a Pod's tolerations do not":           {"v1", "Pod", `"tolerations":[{"key":"VALUE"}]`, false, false},
		"a Job's deadline can end it":          {"batch/v1", "Job", `"activeDeadlineSeconds":VALUE`, false, true},
		"a Job's parallelism can delete a Pod": {"batch/v1", "Job", `"parallelism":VALUE`, false, true},
	} {
		version := func(value string) *jsontree.Node {
			return jsontree.MustParse(`{"apiVersion":"` + test.apiVersion + `","kind":"` + test.kind + `","spec":{` + strings.ReplaceAll(test.spec, "VALUE", value) + `}}`)
		}
		stored, after := version("2"), version("1")
		if rolls, stops := c.startsRollout(stored, after), stopsContainers(stored, after); rolls != test.rolls || stops != test.stops {
			t.Errorf("%s: starts a rollout: %t, stops containers: %t", name, rolls, stops)
		}
	}
}
