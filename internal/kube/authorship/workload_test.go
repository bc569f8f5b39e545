package authorship

import (
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// given is fixed Circumstances, which count how often the workload is asked for.
type given struct {
	written *jsontree.Node
	call    Call
	seconds int
	reads   int
}

func (g *given) DefaultTolerationSeconds() int { return g.seconds }

func (g *given) RuntimeClassSelector(string) map[string]string { return nil }

func (g *given) Call() Call { return g.call }

func (g *given) WrittenPodTemplate() *jsontree.Node {
	g.reads++
	return g.written
}

func TestWrittenPodTemplate(t *testing.T) {
	const (
		stored = `{dnsPolicy: ClusterFirst, schedulerName: default-scheduler, containers: [{name: app, imagePullPolicy: Always, env: [{name: KEY, value: secret}]}]}`
		fields = `{"f:spec": {"f:template": {"f:spec": {"f:dnsPolicy": {}, "f:hostPID": {}, "f:containers": {'k:{"name":"app"}': {"f:imagePullPolicy": {}, "f:env": {}}}}}}}`
		sent   = `{"kind":"Deployment","spec":{"template":{"spec":{"dnsPolicy":"Default","hostPID":false,"hostIPC":true}}}}`
	)
	for _, c := range []struct{ name, metadata, want string }{
		{"server-side apply shows fields and a dropped false, and no env", `managedFields: [{operation: Apply, fieldsV1: ` + fields + `}]`,
			`{spec: {dnsPolicy: ClusterFirst, hostPID: false, containers: [{name: app, imagePullPolicy: Always}]}}`},
		{"kubectl apply shows the values that it sent", `annotations: {` + kube.LastAppliedAnnotation + `: '` + sent + `'}`, `{spec: {dnsPolicy: Default, hostPID: false}}`},
		{"an update shows nothing", `managedFields: [{operation: Update, fieldsV1: ` + fields + `}]`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			workload := kubetest.Tree(t, `{kind: Deployment, metadata: {`+c.metadata+`}, spec: {template: {spec: `+stored+`}}}`)
			got := WrittenPodTemplate(workload, kubetest.Shape(t, "Deployment.apps"), []string{"spec", "template"})
			if c.want != "" {
				kubetest.WantTree(t, got, kubetest.Tree(t, c.want))
			} else if got != nil {
				t.Errorf("got %s, want nothing", got)
			}
		})
	}
}

func TestAWorkloadShowsAWrittenDefault(t *testing.T) {
	for _, c := range []struct {
		name, inPod, written string
		isFilled             bool
		reads                int
	}{
		{"the same value is the author's", "ClusterFirst", `{dnsPolicy: ClusterFirst}`, false, 1},
		{"a value from a later edit says nothing about this Pod", "ClusterFirst", `{dnsPolicy: None}`, true, 1},
		{"an empty string is no choice", "ClusterFirst", `{dnsPolicy: ""}`, true, 1},
		{"a value that is not the default needs no read", "Default", `{}`, false, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			object, workload := pod(t, ``, `dnsPolicy: `+c.inPod), &given{written: kubetest.Tree(t, `{spec: `+c.written+`}`)}
			at, path := inSpec(t, "dnsPolicy")
			got := New(object, Admitted).In(workload).Filled(at, path, object.Get("spec"), object.At("spec", "dnsPolicy"))
			if got != c.isFilled || workload.reads != c.reads {
				t.Errorf("got %t after %d reads, want %t after %d", got, workload.reads, c.isFilled, c.reads)
			}
		})
	}
}

func TestDefaultTolerationsWithOtherSeconds(t *testing.T) {
	const own = `{key: own}, `
	shortNotReady := strings.Replace(notReady, "300", "60", 1)
	pair := shortNotReady + ", " + strings.Replace(shortNotReady, "not-ready", "unreachable", 1)
	sent := managed("Update", `"f:tolerations": {}`)
	for _, c := range []struct {
		name, metadata, list, inWorkload string
		seconds                          int
		want                             []bool
	}{
		{"none were sent", managed("Update", ``), pair, `null`, 0, []bool{true, true}},
		{"a pair with other seconds than the cluster's", sent, own + pair, `null`, 0, []bool{false, false, false}},
		{"a pair with the cluster's seconds", sent, own + pair, `null`, 60, []bool{false, true, true}},
		{"a pair before a resource's", sent, own + pair + `, {key: a.example/gpu, operator: Exists, effect: NoSchedule}`, `null`, 60, []bool{false, true, true, false}},
		{"the author's beside the plugin's", sent, own + shortNotReady + ", " + strings.Replace(notReady, "not-ready", "unreachable", 1), `null`, 0, []bool{false, false, true}},
		{"a pair that the workload has", sent, own + pair, `{spec: {tolerations: [` + own + pair + `]}}`, 60, []bool{false, false, false}},
		{"a pair that the workload lacks", sent, own + pair, `{spec: {tolerations: [{key: own}]}}`, 0, []bool{false, true, true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			object := pod(t, c.metadata, `tolerations: [`+c.list+`]`)
			author, list := New(object, Admitted).In(&given{written: kubetest.Tree(t, c.inWorkload), seconds: c.seconds}), object.At("spec", "tolerations")
			at, path := inSpec(t, "tolerations")
			var got []bool
			for i := range list.Items() {
				got = append(got, author.AddedItem(at, path, list, i))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestANewRuntimeClassLeavesTheWorkloadsOwnSelector(t *testing.T) {
	metadata := managed("Update", `"f:nodeSelector": {}`)
	object := pod(t, metadata, `runtimeClassName: a, nodeSelector: {disk: ssd, runtime: a}`)
	edited := overridden(object, "spec.runtimeClassName", kubetest.Tree(t, `b`))
	workload := &given{written: kubetest.Tree(t, `{spec: {nodeSelector: {disk: ssd}}}`)}
	got := New(object, Admitted).In(workload).Refresh(edited, kubetest.Shape(t, "Pod"))
	kubetest.WantTree(t, got, pod(t, metadata, `runtimeClassName: b, nodeSelector: {disk: ssd}`))
}

func TestANewRuntimeClassLeavesTheWorkloadsOwnTolerations(t *testing.T) {
	const (
		class     = `{key: class, operator: Exists}`
		daemonSet = `{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute}`
	)
	for _, c := range []struct{ name, written, arrived, want string }{
		{"with no default toleration before the class's", `{key: own}`, `{key: own}, ` + daemonSet + `, ` + class, `{key: own}, ` + daemonSet},
		{"the class's has swallowed the author's", `{key: class, value: a}`, notReady + `, ` + class, notReady + `, ` + class},
	} {
		t.Run(c.name, func(t *testing.T) {
			metadata := managed("Update", `"f:tolerations": {}`)
			object := pod(t, metadata, `runtimeClassName: a, tolerations: [`+c.arrived+`]`)
			edited := overridden(object, "spec.runtimeClassName", kubetest.Tree(t, `b`))
			workload := &given{written: kubetest.Tree(t, `{spec: {tolerations: [`+c.written+`]}}`)}
			got := New(object, Admitted).In(workload).Refresh(edited, kubetest.Shape(t, "Pod"))
			kubetest.WantTree(t, got, pod(t, metadata, `runtimeClassName: b, tolerations: [`+c.want+`]`))
		})
	}
}

func TestTheLastCallRemovesNothingThatOnlyAPluginWouldPutBack(t *testing.T) {
	const token = `volumes: [{name: kube-api-access-x}], priority: 0`
	object := pod(t, ``, `serviceAccountName: a, `+token)
	edited := overridden(overridden(object, "spec.serviceAccountName", kubetest.Tree(t, `b`)), "spec.priorityClassName", kubetest.Tree(t, `high`))
	author := New(object, Admitted).In(&given{call: LastCall})
	kubetest.WantTree(t, author.Refresh(edited, kubetest.Shape(t, "Pod")), pod(t, ``, `serviceAccountName: b, `+token))
	if len(author.LeftOut) != 1 || author.LeftOut[0].Path != "spec.priorityClassName" {
		t.Errorf("left out %v, want the priority class", author.LeftOut)
	}
}

func TestPullSecretsWaitUntilThePluginsHaveRunAgain(t *testing.T) {
	for spec, wantWait := range map[string]bool{`serviceAccountName: a`: true, `serviceAccountName: a, priority: 0`: false} {
		object := pod(t, managed("Update", ``), spec)
		edited := overridden(object, "spec.imagePullSecrets", kubetest.Tree(t, `[{name: mirror}]`))
		got := New(object, Admitted).In(&given{call: LastCall}).WithoutPullSecrets(edited)
		if (got != nil) != wantWait || got.At("spec", "imagePullSecrets") != nil {
			t.Errorf("with %s, got %s", spec, got)
		}
	}
}
