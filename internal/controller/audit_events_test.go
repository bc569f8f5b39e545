package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/templates"
)

func auditedTemplate(namespace string, number int) templates.Info {
	return templates.Info{Namespace: namespace, Name: fmt.Sprint("t", number), UID: types.UID(fmt.Sprint(namespace, "/", number))}
}

// drain empties the queue, and returns how many events it held.
func (e *auditEvents) drain() int {
	count := len(e.queue)
	for range count {
		<-e.queue
	}
	return count
}

func TestATemplateGetsOneEventForAWholeRollout(t *testing.T) {
	events, template, now := newAuditEvents(nil), auditedTemplate("", 0), time.Now()
	for _, step := range []struct {
		name       string
		after      time.Duration
		generation int64
		want       int
	}{{"at first", 0, 1, 1}, {"a minute later", time.Minute, 1, 0}, {"after an edit", time.Minute, 2, 1}, {"much later", 2 * auditEventRepeat, 2, 1}} {
		template.Generation = step.generation
		for range 100 {
			events.add(now.Add(step.after), template, auditNote{note: "the same"})
		}
		if got := events.drain(); got != step.want {
			t.Errorf("%s there are %d events, want %d", step.name, got, step.want)
		}
	}
}

func TestAuditEventsKeepToTheirRates(t *testing.T) {
	for name, test := range map[string]struct {
		template func(i int) templates.Info
		allowed  eventRate
	}{
		"one template":            {func(int) templates.Info { return auditedTemplate("", 0) }, templateEventRate},
		"one namespace":           {func(i int) templates.Info { return auditedTemplate("shop", i) }, namespaceEventRate},
		"all namespaces":          {func(i int) templates.Info { return auditedTemplate(fmt.Sprint("n", i), 0) }, kindEventRate},
		"the cluster's templates": {func(i int) templates.Info { return auditedTemplate("", i) }, kindEventRate},
	} {
		events, now := newAuditEvents(nil), time.Now()
		flood := func(at time.Time) int {
			for i := range 2 * maxRemembered {
				events.add(at, test.template(i), auditNote{note: fmt.Sprint(at, i)})
			}
			return events.drain()
		}
		if first, next := flood(now), flood(now.Add(test.allowed.interval*3/2)); first != test.allowed.burst || next != 1 {
			t.Errorf("%s: %d events at once, and %d after the interval", name, first, next)
		}
		if events.limiters.Len() > maxRemembered {
			t.Errorf("%s: %d limiters are kept", name, events.limiters.Len())
		}
		if test.template(0).Namespace != "" {
			if events.add(now, auditedTemplate("", 0), auditNote{}); events.drain() != 1 {
				t.Errorf("%s has silenced a cluster template", name)
			}
		}
	}
}

func TestAFullQueueHoldsUpNoRequestAndLosesNoFindingForGood(t *testing.T) {
	events, now := newAuditEvents(nil), time.Now()
	for i := range maxQueuedEvents + 1 {
		events.add(now.Add(time.Duration(i)*time.Second), auditedTemplate("", i), auditNote{})
	}
	if got := events.drain(); got != maxQueuedEvents {
		t.Errorf("%d events are queued", got)
	}
	if events.add(now.Add(5*time.Minute), auditedTemplate("", maxQueuedEvents), auditNote{}); events.drain() != 1 {
		t.Error("the event that was dropped counts as told")
	}
}

func TestAnAuditEventHoldsNoTextOfTheObject(t *testing.T) {
	pod := kubetest.Tree(t, `{apiVersion: v1, kind: Pod, metadata: {ownerReferences: [{controller: true, kind: ReplicaSet, name: "cart\n1"}]}}`)
	removes := templates.Audit{
		Paths:   []string{"/metadata/labels/private", "/spec/containers/0/tty", "/spec/containers/1/tty", "/spec/private/x", "/spec/nodeSelector/123"},
		Removed: []string{"/spec/nodeSelector/123"},
	}
	const fields = "would change /metadata/labels/*, /spec/containers/*/tty, /spec/* and would remove /spec/nodeSelector/*;"
	for _, test := range []struct {
		audit        templates.Audit
		namespace    string
		reason, want string
	}{
		{removes, "", "WouldChange", "in a Pod, " + fields + " undercoat drift -A --audit "},
		{removes, "shop", "WouldChange", `in a Pod of ReplicaSet cart\n1, ` + fields + " undercoat drift -n shop --audit "},
		{templates.Audit{Refusal: "private"}, "", "WouldRefuse", "would refuse a Pod;"},
	} {
		got := describeAudit(test.audit, pod, kubetest.Shape(t, "Pod"), test.namespace)
		if got.reason != test.reason || !strings.HasPrefix(got.note, test.want) || strings.Contains(got.note, "private") {
			t.Errorf("got %+v, want %s", got, test.want)
		}
	}
}

func TestAnAuditEventFitsTheAPIServersLimit(t *testing.T) {
	pod, shape := kubetest.Tree(t, `{kind: Pod, metadata: {name: `+strings.Repeat("n", 2000)+`}}`), kubetest.Shape(t, "Pod")
	var fields []string
	for name := range shape.Field("spec").Schema().Fields {
		fields = append(fields, "/spec/"+name)
	}
	got := describeAudit(templates.Audit{Paths: append(fields, fields...), Removed: fields}, pod, shape, strings.Repeat("n", 63)).note
	if len(got) > maxNoteBytes || !strings.Contains(got, "... and would remove /spec/") {
		t.Errorf("the note has %d bytes: %s", len(got), got)
	}
}

func TestAnEventGoesToTheLayerThatIsInAuditMode(t *testing.T) {
	for _, test := range []struct {
		clusters, tenants v1alpha1.Mode
		want              types.UID
	}{
		{v1alpha1.ModeAudit, v1alpha1.ModeApply, "cluster"},
		{v1alpha1.ModeApply, v1alpha1.ModeAudit, "tenant"},
		{v1alpha1.ModeAudit, v1alpha1.ModeAudit, "tenant"},
	} {
		compiler, err := templates.NewCompiler(templates.Options{})
		if err != nil {
			t.Fatal(err)
		}
		catalog := compiler.Compile(templates.Contents{
			ClusterTemplates: []*v1alpha1.ClusterBaseTemplate{{
				ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "cluster"},
				Spec:       v1alpha1.TemplateSpec{Mode: test.clusters},
			}},
			Templates: []*v1alpha1.BaseTemplate{{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", UID: "tenant"},
				Spec:       v1alpha1.TemplateSpec{Mode: test.tenants, Behavior: v1alpha1.BehaviorMerge},
			}},
		})
		if got, isStored := storedTemplate(catalog, "shop/web"); !isStored || got.UID != test.want {
			t.Errorf("%s over %s: the event goes to %q, want %q", test.tenants, test.clusters, got.UID, test.want)
		}
		if _, isStored := storedTemplate(catalog, "other/web"); isStored {
			t.Error("a deleted BaseTemplate's event goes to the cluster's template")
		}
	}
}
