package authorship

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

func TestTheSchemaHasEveryRowOfTheTables(t *testing.T) {
	for _, f := range slices.Concat(slices.Collect(maps.Keys(pluginFields)), slices.Collect(maps.Keys(pluginItems))) {
		if schema.Named(f.Owner).Child(f.Name) == nil {
			t.Errorf("the schema has no field %s in %s", f.Name, f.Owner)
		}
	}
	for name := range refreshers {
		if schema.Named(name) == nil {
			t.Errorf("the schema has no type %s", name)
		}
	}
}

func pod(t *testing.T, metadata, spec string) *jsontree.Node {
	t.Helper()
	return kubetest.Tree(t, `{kind: Pod, metadata: {`+metadata+`}, spec: {`+spec+`}}`)
}

// managed returns the managedFields of one operation that set these fields of the spec.
func managed(operation, fields string) string {
	return `managedFields: [{operation: ` + operation + `, fieldsV1: {"f:spec": {` + fields + `}}}]`
}

// inSpec returns the shape and the path of a key of a Pod's spec.
func inSpec(t *testing.T, key string) (kube.Shape, kube.Path) {
	t.Helper()
	return kubetest.Shape(t, "Pod").Field("spec").Field(key), kube.Path{{Key: "spec"}, {Key: key}}
}

func TestFilled(t *testing.T) {
	const dns = `dnsPolicy: ClusterFirst`
	for _, c := range []struct {
		name           string
		arrival        Arrival
		metadata, spec string
		want           bool
	}{
		{"a value that equals the default is the server's", Admitted, ``, dns, true},
		{"another value is the author's", Admitted, ``, `dnsPolicy: Default`, false},
		{"in a file everything is the author's", Applied, ``, dns, false},
		{"a workload's default will pass for the server's", FromWorkload, ``, dns, true},
		{"the keep annotation claims a key", Admitted, `annotations: {undercoat.dev/keep: "a, dnsPolicy"}`, dns, false},
		{"the keep annotation claims a path", Admitted, `annotations: {undercoat.dev/keep: /spec/dnsPolicy}`, dns, false},
		{"kubectl apply shows what was written", Admitted, `annotations: {` + kube.LastAppliedAnnotation + `: '{"kind":"Pod","spec":{"dnsPolicy":"ClusterFirst"}}'}`, dns, false},
		{"an annotation copied from another kind shows nothing", Admitted, `annotations: {` + kube.LastAppliedAnnotation + `: '{"kind":"Job","spec":{"dnsPolicy":"ClusterFirst"}}'}`, dns, true},
		{"server-side apply shows what was written", Admitted, managed("Apply", `"f:dnsPolicy": {}`), dns, false},
		{"a create's managedFields hold the defaults too", Admitted, managed("Update", `"f:dnsPolicy": {}`), dns, true},
		{"a controller decides its Pod's restart policy", Admitted, `ownerReferences: [{controller: true}]`, `restartPolicy: Always`, false},
		{"the default account is a plugin's", Admitted, ``, `serviceAccountName: default`, true},
		{"a class that was not sent is a plugin's", Admitted, managed("Update", ``), `priorityClassName: c`, true},
		{"a class that was sent is the author's", Admitted, managed("Update", `"f:priorityClassName": {}`), `priorityClassName: c`, false},
		{"without managedFields a class is the author's", Admitted, ``, `priorityClassName: c`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			object := pod(t, c.metadata, c.spec)
			member := object.Get("spec").Members()[0]
			at, path := inSpec(t, member.Key)
			if got := New(object, c.arrival).Filled(at, path, object.Get("spec"), member.Value); got != c.want {
				t.Errorf("got %t, want %t", got, c.want)
			}
		})
	}
}

func TestReserves(t *testing.T) {
	for _, c := range []struct {
		name, metadata, spec, key, value string
		want                             bool
	}{
		{"an absent field takes a value", ``, ``, "hostPID", `true`, false},
		{"a false that was applied and dropped holds its place", managed("Apply", `"f:hostPID": {}`), ``, "hostPID", `true`, true},
		{"a value that would be dropped is not added", ``, ``, "hostPID", `false`, true},
		{"the old spelling of the account holds the new one", ``, `serviceAccount: own`, "serviceAccountName", `base`, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			object := pod(t, c.metadata, c.spec)
			at, path := inSpec(t, c.key)
			if got := New(object, Admitted).Reserves(at, path, object.Get("spec"), kubetest.Tree(t, c.value)); got != c.want {
				t.Errorf("got %t, want %t", got, c.want)
			}
		})
	}
}

const notReady = `{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}`

func TestAddedItem(t *testing.T) {
	for _, c := range []struct {
		name, metadata, spec string
		want                 []bool
	}{
		{"the token volume is a plugin's", ``, `volumes: [{name: own}, {name: kube-api-access-x}]`, []bool{false, true}},
		{"a token volume that was sent is the author's", managed("Update", `"f:volumes": {'k:{"name":"kube-api-access-x"}': {}}`), `volumes: [{name: kube-api-access-x}]`, []bool{false}},
		{"a default toleration after the author's is a plugin's", managed("Update", `"f:tolerations": {}`), `tolerations: [{key: node.kubernetes.io/unreachable}, ` + notReady + `]`, []bool{false, true}},
		{"the first of the tolerations that were sent is the author's", managed("Update", `"f:tolerations": {}`), `tolerations: [` + notReady + `]`, []bool{false}},
		{"pull secrets that were not sent are the account's", managed("Update", ``), `imagePullSecrets: [{name: a}]`, []bool{true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			object := pod(t, c.metadata, c.spec)
			list := object.Get("spec").Members()[0]
			at, path := inSpec(t, list.Key)
			var got []bool
			for i := range list.Value.Items() {
				got = append(got, New(object, Admitted).AddedItem(at, path, list.Value, i))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

// overridden sets a value as an override would. In the dotted path, * is every item and - appends.
func overridden(node *jsontree.Node, path string, value *jsontree.Node) *jsontree.Node {
	key, rest, _ := strings.Cut(path, ".")
	switch key {
	case "":
		return jsontree.Stamp(value, func([]string) *jsontree.Origin { return &jsontree.Origin{Override: true} })
	case "*":
		return node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return overridden(item, rest, value) })
	case "-":
		return node.WithItems(append(slices.Clone(node.Items()), overridden(nil, "", value)))
	default:
		return node.With(key, overridden(node.Get(key), rest, value))
	}
}

func TestRefresh(t *testing.T) {
	for _, c := range []struct{ name, spec, path, value, want string }{
		{"a pull policy goes with the tag that it came from", `containers: [{image: a, imagePullPolicy: Always}]`, "containers.*.image", `"a:1"`, `containers: [{image: "a:1"}]`},
		{"a pull policy that is still right stays", `containers: [{image: a, imagePullPolicy: Always}]`, "containers.*.image", `b`, `containers: [{image: b, imagePullPolicy: Always}]`},
		{"a new account loses the old one's token",
			`serviceAccountName: a, serviceAccount: a, volumes: [{name: kube-api-access-x}], containers: [{volumeMounts: [{name: kube-api-access-x}]}]`,
			"serviceAccountName", `b`, `serviceAccountName: b, serviceAccount: b, containers: [{}]`},
		{"a new priority class loses the old priority", `priority: 0, preemptionPolicy: Never`, "priorityClassName", `c`, `priorityClassName: c`},
		{"a new runtime class loses the old overhead", `runtimeClassName: a, overhead: {cpu: 1}`, "runtimeClassName", `b`, `runtimeClassName: b`},
		{"a broader toleration displaces the default one", `tolerations: [` + notReady + `]`, "tolerations.-", `{operator: Exists}`, `tolerations: [{operator: Exists}]`},
		{"leaving the host's network closes its ports", `hostNetwork: true, containers: [{ports: [{containerPort: 80, hostPort: 80}]}]`,
			"hostNetwork", `false`, `hostNetwork: false, containers: [{ports: [{containerPort: 80}]}]`},
		{"a request that copied a limit goes with it", `containers: [{resources: {limits: {cpu: 2}, requests: {cpu: 2}}}]`,
			"containers.*.resources.limits.cpu", `1`, `containers: [{resources: {limits: {cpu: 1}, requests: {}}}]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			object, shape := pod(t, ``, c.spec), kubetest.Shape(t, "Pod")
			edited := overridden(object, "spec."+c.path, kubetest.Tree(t, c.value))
			kubetest.WantTree(t, New(object, Admitted).Refresh(edited, shape), pod(t, ``, c.want))
			if got := New(object, Applied).Refresh(edited, shape); got != edited {
				t.Errorf("an object from a file has nothing stale, but became %s", got)
			}
		})
	}
}

func TestKeepStoredUndoesOnlyWhatTheServerWouldUndo(t *testing.T) {
	object := pod(t, ``, `overhead: {cpu: "1", memory: 1Gi}`)
	edited := overridden(object, "spec.overhead", kubetest.Tree(t, `{cpu: 1000m, memory: 2Gi}`))
	kubetest.WantTree(t, New(object, Admitted).KeepStored(edited, kubetest.Shape(t, "Pod")), pod(t, ``, `overhead: {cpu: "1", memory: 2Gi}`))
}

func TestManagedFieldsShowWhatAdmissionAdded(t *testing.T) {
	metadata := managed("Update", `"f:hostname": {}, "f:containers": {'k:{"name":"app"}': {"f:name": {}}}`)
	stored := pod(t, metadata, `hostname: own, subdomain: added, containers: [{name: app, tty: true}, {name: added}]`)
	kubetest.WantTree(t, AsWritten(stored, kubetest.Shape(t, "Pod")), pod(t, metadata, `hostname: own, containers: [{name: app}]`))
	if AddedInAdmission(stored, "spec", "hostname") || !AddedInAdmission(stored, "spec", "subdomain") {
		t.Error("want subdomain, and not hostname, to have been added")
	}
	if bare := pod(t, ``, `subdomain: s`); AsWritten(bare, kubetest.Shape(t, "Pod")) != nil || AddedInAdmission(bare, "spec", "subdomain") {
		t.Error("without managedFields, nothing can be told")
	}
}
