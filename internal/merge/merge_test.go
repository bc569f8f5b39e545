package merge

import (
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

func app(fields string) string { return `{containers: [{name: app, ` + fields + `}]}` }

func TestUnder(t *testing.T) {
	// The trees are a Pod's spec. The order of the keys in want counts, since it decides the patch.
	for _, c := range []struct {
		name, object, template, higher, want string
		options                              Partial
	}{
		{name: "the object wins, and gaps are filled", object: `{hostname: own}`, template: `{subdomain: s, hostname: base}`, want: `{hostname: own, subdomain: s}`},
		{name: "the higher template wins", object: `{}`, template: `{nodeSelector: {a: low, b: low}}`, higher: `{nodeSelector: {a: high}}`, want: `{nodeSelector: {a: high, b: low}}`},
		{name: "a null is a gap", object: `{hostname: null}`, template: `{hostname: h}`, want: `{hostname: h}`},
		{name: "a value of another type stays", object: `{nodeSelector: own}`, template: `{nodeSelector: {a: b}}`, want: `{nodeSelector: own}`},
		{name: "an empty map is added", object: `{}`, template: `{affinity: {}}`, want: `{affinity: {}}`},
		{name: "a default gives way", object: `{dnsPolicy: ClusterFirst}`, template: `{dnsPolicy: Default}`, want: `{dnsPolicy: Default}`},
		{name: "a zero that the API server would drop is not added", object: `{}`, template: `{hostPID: false}`, want: `{}`},
		{name: "a profile is one choice", object: `{securityContext: {seccompProfile: {type: RuntimeDefault}}}`,
			template: `{securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}}}`, want: `{securityContext: {seccompProfile: {type: RuntimeDefault}}}`},
		{name: "a probe keeps its handler and gains timings", object: app(`livenessProbe: {grpc: {port: 1}}`),
			template: app(`livenessProbe: {tcpSocket: {port: 2}, periodSeconds: 5}`), want: app(`livenessProbe: {grpc: {port: 1}, periodSeconds: 5}`)},
		{name: "a handler comes whole from the higher template", object: app(`image: i`), template: app(`livenessProbe: {httpGet: {port: 1, path: /low}}`),
			higher: app(`livenessProbe: {httpGet: {port: 2}}`), want: app(`image: i, livenessProbe: {httpGet: {port: 2}}`)},
		{name: "arguments are never mixed", object: app(`args: [a]`), template: app(`args: [b], command: [c]`), want: app(`args: [a], command: [c]`)},
		{name: "a keyed item wins whole, and new ones go last", object: `{volumes: [{name: a, secret: {}}]}`,
			template: `{volumes: [{name: b}, {name: a, emptyDir: {}}]}`, want: `{volumes: [{name: a, secret: {}}, {name: b}]}`},
		{name: "a key's default counts", object: app(`ports: [{containerPort: 80, protocol: TCP}]`), template: app(`ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}]`),
			want: app(`ports: [{containerPort: 80, protocol: TCP}, {containerPort: 80, protocol: UDP}]`)},
		{name: "eviction responders join by name", object: `{evictionResponders: [{name: a.io/a, priority: 1000}]}`,
			template: `{evictionResponders: [{name: a.io/a, priority: 2000}, {name: a.io/b, priority: 3000}]}`,
			want:     `{evictionResponders: [{name: a.io/a, priority: 1000}, {name: a.io/b, priority: 3000}]}`},
		{name: "a variable goes first unless it refers to one of the object's", object: app(`env: [{name: OWN}]`),
			template: app(`env: [{name: A, value: $(OWN)}, {name: B, value: $(A)}, {name: C, value: $$(OWN)}]`),
			want:     app(`env: [{name: C, value: $$(OWN)}, {name: OWN}, {name: A, value: $(OWN)}, {name: B, value: $(A)}]`)},
		{name: "a new init container goes first", object: `{initContainers: [{name: own}]}`, template: `{initContainers: [{name: new, image: i}]}`,
			want: `{initContainers: [{name: new, image: i}, {name: own}]}`},
		{name: "a container without an image only fills in", object: app(`image: i`), template: `{containers: [{name: other, tty: true}]}`, want: app(`image: i`)},
		{name: "a star reaches another template's container", object: app(`image: i`), template: `{containers: [{name: "*", tty: true}]}`,
			higher: `{containers: [{image: s, name: side}]}`, want: `{containers: [{name: app, image: i, tty: true}, {name: side, image: s, tty: true}]}`},
		{name: "a named item beats a star", object: app(`image: i`), template: `{containers: [{name: "*", workingDir: /all}, {name: app, workingDir: /app}]}`,
			want: app(`image: i, workingDir: /app`)},
		{name: "a star does not reach a skipped container", object: app(`image: i`), template: `{containers: [{name: "*", tty: true}]}`,
			options: Partial{SkipContainers: []string{"app"}}, want: app(`image: i`)},
		{name: "with ReplaceLists the object's list stands alone", object: `{volumes: [{name: a}]}`, template: `{volumes: [{name: b}], hostAliases: [{ip: "::1"}]}`,
			options: Partial{ReplaceLists: true}, want: `{volumes: [{name: a}], hostAliases: [{ip: "::1"}]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			pod := func(spec string) *jsontree.Node { return kubetest.Tree(t, `{spec: `+spec+`}`) }
			partials := []Partial{c.options}
			partials[0].Root = kubetest.Template(pod(c.template), "template", 1)
			if c.higher != "" {
				partials = append(partials, Partial{Root: kubetest.Template(pod(c.higher), "higher", 2)})
			}
			under := func(object *jsontree.Node) *jsontree.Node {
				merged, _ := Under(object, kubetest.Shape(t, "Pod"), partials, authorship.New(object, authorship.Admitted))
				return merged
			}
			merged := under(pod(c.object))
			if got, want := merged.String(), pod(c.want).String(); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
			if stored := jsontree.Freeze(merged); under(stored) != stored {
				t.Errorf("a second merge gave %s", under(stored))
			}
		})
	}
}

// The conflict rules see a template's value only if every parent of it is touched.
func TestTheMergeGivesEachValueItsProvenance(t *testing.T) {
	object := kubetest.Tree(t, `{metadata: {name: p}, spec: {hostname: own}}`)
	merged, _ := Under(object, kubetest.Shape(t, "Pod"), []Partial{
		{Root: kubetest.Template(kubetest.Tree(t, `{spec: {nodeSelector: {a: b}, volumes: [{name: a}]}}`), "low", 1)},
		{Root: kubetest.Template(kubetest.Tree(t, `{spec: {nodeSelector: {c: d}, volumes: [{name: b}]}}`), "high", 2)},
	}, authorship.New(object, authorship.Applied))
	for path, want := range map[string]jsontree.Provenance{
		"metadata": jsontree.Untouched, "spec": jsontree.Edited, "spec.hostname": jsontree.Untouched,
		"spec.nodeSelector": jsontree.FromTemplate, "spec.nodeSelector.a": jsontree.FromTemplate, "spec.volumes": jsontree.FromTemplate,
	} {
		if got := merged.At(strings.Split(path, ".")...).Provenance(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestAStarThatAddsTooMuchIsReturned(t *testing.T) {
	object := kubetest.Tree(t, `{spec: {containers: [{name: a}, {name: b}]}}`)
	root := kubetest.Template(jsontree.MustParse(
		`{"spec": {"containers": [{"name": "*", "workingDir": "`+strings.Repeat("x", jsontree.MaxGrowth/2)+`"}]}}`), "template", 1)
	_, overflow := Under(object, kubetest.Shape(t, "Pod"), []Partial{{Root: root}}, authorship.New(object, authorship.Applied))
	if overflow != root.At("spec", "containers").Items()[0] {
		t.Error("the overflow is not the star item")
	}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		name, spec string
		want       []string
	}{
		{"a star among containers is fine", `{containers: [{name: "*"}, {name: app}]}`, nil},
		{"a star cannot fill in whole items", `{volumes: [{name: "*"}]}`,
			[]string{`spec.volumes.0: "*" cannot fill in this list, whose items are taken whole: use an override with * in its path`}},
		{"a star needs a key", `{unknown: [{name: "*", image: i}]}`,
			[]string{`spec.unknown.0: "*" would be stored as a name, because this list has no key: give it one with listKeys`}},
		{"an item needs its key", `{volumes: [{emptyDir: {}}]}`, []string{"spec.volumes.0: has no name, which tells the list's items apart: give it one"}},
		{"a container is written once", `{containers: [{name: a}, {name: a}]}`, []string{"spec.containers.1: repeats the name of an earlier item: join the two"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, problem := range Check(kubetest.Tree(t, `{spec: `+c.spec+`}`), kubetest.Shape(t, "Pod")) {
				got = append(got, strings.Join(problem.Path, ".")+": "+problem.Message)
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("\n got %q\nwant %q", got, c.want)
			}
		})
	}
}
