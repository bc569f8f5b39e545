package override

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// compile compiles overrides of a Pod, for the cluster "here" and with the container "skipped" skipped.
func compile(t *testing.T, overrides string) ([]Entry, []schema.Problem) {
	t.Helper()
	var written []v1alpha1.Override
	if err := json.Unmarshal([]byte(kubetest.Tree(t, overrides).String()), &written); err != nil {
		t.Fatal(err)
	}
	return Compiler{
		ClusterName: "here", ClusterLabels: map[string]string{"env": "prod"},
		Shape: kubetest.Shape(t, "Pod"), SkipContainers: []string{"skipped"}, Reserved: []string{"reserved"},
		Origin: func(...string) *jsontree.Origin { return &jsontree.Origin{Override: true} },
	}.Compile(written)
}

func apply(t *testing.T, operations string, object *jsontree.Node, room int) (*jsontree.Node, error) {
	t.Helper()
	entries, problems := compile(t, `[{patch: [`+operations+`]}]`)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return entries[0].Apply(object, kubetest.Shape(t, "Pod"), nil, &Session{Room: room})
}

func TestApply(t *testing.T) {
	const two = `{containers: [{name: a}, {name: skipped}]}`
	// The trees are a Pod's spec.
	for _, c := range []struct{ name, object, operations, want string }{
		{"replace beats the object", `{hostname: own}`, `{path: /spec/hostname, value: h}`, `{hostname: h}`},
		{"missing parents are made", `{}`, `{path: /spec/nodeSelector/a.io~1b, value: c}`, `{nodeSelector: {a.io/b: c}}`},
		{"remove takes out a key", `{hostname: own}`, `{op: remove, path: /spec/hostname}`, `{}`},
		{"removing what is absent does nothing", `{}`, `{op: remove, path: /spec/nodeSelector/a}`, `{}`},
		{"a star picks all but the skipped containers", two, `{path: /spec/containers/*/tty, value: true}`, `{containers: [{name: a, tty: true}, {name: skipped}]}`},
		{"a selector picks even a skipped container", two, `{path: "/spec/containers/[name=skipped]/tty", value: true}`, `{containers: [{name: a}, {name: skipped, tty: true}]}`},
		{"a position picks one item", two, `{path: /spec/containers/1/tty, value: true}`, `{containers: [{name: a}, {name: skipped, tty: true}]}`},
		{"a star in an absent list makes nothing", `{}`, `{path: /spec/initContainers/*/tty, value: true}`, `{}`},
		{"a selector may hold slashes", `{containers: [{volumeMounts: [{mountPath: /a/b}, {mountPath: /c}]}]}`,
			`{op: remove, path: "/spec/containers/*/volumeMounts/[mountPath=/a/b]"}`, `{containers: [{volumeMounts: [{mountPath: /c}]}]}`},
		{"a selector sees a default", `{containers: [{ports: [{containerPort: 80}]}]}`, `{op: remove, path: "/spec/containers/0/ports/[protocol=TCP]"}`, `{containers: [{ports: []}]}`},
		{"a scalar is picked by its value", `{dnsConfig: {searches: [a, b]}}`, `{op: remove, path: "/spec/dnsConfig/searches/[=a]"}`, `{dnsConfig: {searches: [b]}}`},
		{"a dash appends", `{volumes: [{name: a}]}`, `{op: add, path: /spec/volumes/-, value: {name: b}}`, `{volumes: [{name: a}, {name: b}]}`},
		{"add at a position inserts", `{volumes: [{name: a}]}`, `{op: add, path: /spec/volumes/0, value: {name: b}}`, `{volumes: [{name: b}, {name: a}]}`},
		{"an added item replaces the one with its key", `{volumes: [{name: a, secret: {}}]}`, `{op: add, path: /spec/volumes/-, value: {name: a, emptyDir: {}}}`, `{volumes: [{name: a, emptyDir: {}}]}`},
		{"a test sees a default", `{}`, `{op: test, path: /spec/dnsPolicy, value: ClusterFirst}, {path: /spec/hostname, value: h}`, `{hostname: h}`},
		{"a failed test undoes the entry", `{}`, `{path: /spec/hostname, value: h}, {op: test, path: /spec/subdomain, value: s}`, `{}`},
		{"a test that reaches nothing fails", `{}`, `{op: test, path: /spec/containers/*/tty, value: true}, {path: /spec/hostname, value: h}`, `{}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			object, want := kubetest.Tree(t, `{spec: `+c.object+`}`), kubetest.Tree(t, `{spec: `+c.want+`}`)
			// The second round shows that the override is safe to repeat.
			for range 2 {
				got, err := apply(t, c.operations, object, jsontree.MaxGrowth)
				if err != nil {
					t.Fatal(err)
				}
				kubetest.WantTree(t, got, want)
				object = jsontree.Freeze(got)
			}
		})
	}
}

func TestApplyRefusesAnObjectOfAnotherShape(t *testing.T) {
	for _, c := range []struct{ name, object, operation, want string }{
		{"a position is past the end", `{containers: [{}]}`, `{path: /spec/containers/1/tty, value: true}`,
			"override of /spec/containers/1/tty: a list of 1 has no position 1: pick items with * or [key=value]"},
		{"a scalar is in the way", `{nodeSelector: x}`, `{path: /spec/nodeSelector/a, value: b}`,
			`override of /spec/nodeSelector/a: the object has a string where "a" would be`},
		{"a list is in the way", `{nodeSelector: [x]}`, `{path: /spec/nodeSelector/a, value: b}`,
			`override of /spec/nodeSelector/a: the object has a list where "a" would be: pick its items with a position, * or [key=value]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := apply(t, c.operation, kubetest.Tree(t, `{spec: `+c.object+`}`), jsontree.MaxGrowth); err == nil || err.Error() != c.want {
				t.Errorf("\n got %v\nwant %s", err, c.want)
			}
		})
	}
}

func TestApplyStopsWhenTheRoomIsUsedUp(t *testing.T) {
	if _, err := apply(t, `{path: /spec/hostname, value: h}`, kubetest.Tree(t, `{spec: {}}`), 10); !errors.Is(err, jsontree.ErrTooLarge) {
		t.Errorf("got %v, want %v", err, jsontree.ErrTooLarge)
	}
}

func TestAValueAndTheParentsMadeForItAreFromTheOverride(t *testing.T) {
	got, err := apply(t, `{path: /spec/nodeSelector/a, value: b}`, kubetest.Tree(t, `{spec: {}}`), jsontree.MaxGrowth)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]jsontree.Provenance{
		"spec": jsontree.Edited, "spec.nodeSelector": jsontree.FromOverride, "spec.nodeSelector.a": jsontree.FromOverride,
	} {
		if got := got.At(strings.Split(path, ".")...).Provenance(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestCompileKeepsTheEntriesForThisCluster(t *testing.T) {
	for selection, want := range map[string]int{
		`clusterName: here`: 1, `clusterName: there`: 0,
		`clusterSelector: {matchLabels: {env: prod}}`: 1, `clusterSelector: {matchLabels: {env: dev}}`: 0,
	} {
		if entries, problems := compile(t, `[{`+selection+`, patch: [{path: /spec/hostname, value: h}]}]`); len(entries) != want || problems != nil {
			t.Errorf("%s gives %d entries and %v, want %d", selection, len(entries), problems, want)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for _, c := range []struct{ name, operations, want string }{
		{"a move", `{op: move, path: /spec/hostname}`, "0.op: move at /spec/hostname is refused, because a second pass would repeat it: set the value with replace"},
		{"a path without a slash", `{path: spec, value: 1}`, "0.path: spec must start with a slash, as in /spec/nodeSelector/pool"},
		{"the object's name", `{path: /metadata/name, value: a}`, "0.path: /metadata/name reaches /metadata/name, which no override may touch: name a field beside it"},
		{"a reserved annotation", `{path: /metadata/annotations/reserved, value: a}`, "0.path: /metadata/annotations/reserved steers Undercoat itself, so no override may write it: delete the operation"},
		{"a misspelt field", `{path: /spec/subdomian, value: a}`, `0.path: /spec/subdomian has the unknown field "subdomian": did you mean subdomain?`},
		{"removal by position", `{op: remove, path: /spec/volumes/0}`, "0.path: /spec/volumes/0 removes by position, so a second pass would remove another item: use [key=value] or [=value]"},
		{"a missing value", `{path: /spec/hostname}`, "0.value: replace at /spec/hostname needs a value; to delete a field, use op: remove"},
		{"a value in a removal", `{op: remove, path: /spec/hostname, value: a}`, "0.value: remove at /spec/hostname takes no value: to remove one item, end the path with [=value] or [key=value]"},
		{"a value of the wrong type", `{path: /spec/hostname, value: 1}`, "0.value: for /spec/hostname: must be a string, not a number; quote it"},
		{"a star as an item", `{op: add, path: /spec/containers/-, value: {name: "*"}}`, "0.value: for /spec/containers/-: is no item: give a whole one, or put * in the path to reach every item"},
		{"one path twice", `{path: /spec/hostname, value: a}, {path: /spec/hostname, value: b}`, "1.path: /spec/hostname is written twice in this entry: keep one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, problems := compile(t, `[{patch: [`+c.operations+`]}]`)
			if len(problems) != 1 || strings.Join(problems[0].Path, ".")+": "+problems[0].Message != "0.patch."+c.want {
				t.Errorf("\n got %v\nwant %s", problems, c.want)
			}
		})
	}
}
