package override

import (
	"errors"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

// onTop returns an entry whose manifest is this pod spec. Its values share one origin, as in a cluster.
func onTop(t *testing.T, spec string) Entry {
	t.Helper()
	origin := &jsontree.Origin{Override: true}
	root := jsontree.Stamp(kubetest.Tree(t, `{spec: `+spec+`}`), func([]string) *jsontree.Origin { return origin })
	return Entry{manifest: &Manifest{Root: root}}
}

func TestAManifestOnTop(t *testing.T) {
	app := func(fields string) string { return `{containers: [{name: app, ` + fields + `}]}` }
	// The trees are a Pod's spec. The order of the keys in want counts, since it decides the patch.
	for _, c := range []struct{ name, object, top, want string }{
		{"keys stay where they are, unknown ones too", `{later: 9007199254740993, hostname: own}`, `{subdomain: s, hostname: h}`,
			`{later: 9007199254740993, hostname: h, subdomain: s}`},
		{"a value of another type gives way", `{nodeSelector: own, hostname: [a]}`, `{nodeSelector: {a: b}, hostname: h}`, `{nodeSelector: {a: b}, hostname: h}`},
		{"false wins", `{hostPID: true}`, `{hostPID: false, hostIPC: false}`, `{hostPID: false}`},
		{"an equal quantity stays as written", app(`resources: {limits: {cpu: 1000m}}`), app(`resources: {limits: {cpu: 1}}`), app(`resources: {limits: {cpu: 1000m}}`)},
		{"an empty list counts as absent", app(`args: [a]`), app(`args: []`), app(`args: [a]`)},
		{"a star makes no list", `{}`, `{initContainers: [{name: "*", tty: true}]}`, `{}`},
		{"a profile is one choice", `{securityContext: {seccompProfile: {type: Localhost, localhostProfile: p}}}`,
			`{securityContext: {seccompProfile: {type: RuntimeDefault}}}`, `{securityContext: {seccompProfile: {type: RuntimeDefault}}}`},
		{"a named item beats a star", app(`workingDir: /app`), `{containers: [{name: app, workingDir: /app}, {name: "*", workingDir: /all}]}`, app(`workingDir: /app`)},
		{"several new items all arrive", `{}`, `{volumes: [{name: a}, {name: b}]}`, `{volumes: [{name: a}, {name: b}]}`},
		{"setting a variable ends its extensions", app(`env: [{name: A, value: a}, {name: A, value: $(A) b}]`), app(`env: [{name: A, value: c}]`), app(`env: [{name: A, value: c}]`)},
		{"a broader toleration goes before one with a time limit", `{tolerations: [{key: a, effect: NoExecute, tolerationSeconds: 1}]}`,
			`{tolerations: [{operator: Exists}]}`, `{tolerations: [{operator: Exists}, {key: a, effect: NoExecute, tolerationSeconds: 1}]}`},
		{"a toleration that changes nothing is not added", `{tolerations: [{operator: Exists}]}`, `{tolerations: [{key: a}]}`, `{tolerations: [{operator: Exists}]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			entry := onTop(t, c.top)
			over := func(object *jsontree.Node) *jsontree.Node {
				result, err := entry.Apply(object, kubetest.Shape(t, "Pod"), nil, &Session{Room: jsontree.MaxGrowth})
				if err != nil {
					t.Fatal(err)
				}
				return result
			}
			result := over(kubetest.Tree(t, `{spec: `+c.object+`}`))
			if got, want := result.String(), kubetest.Tree(t, `{spec: `+c.want+`}`).String(); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
			if stored := jsontree.Freeze(result); over(stored) != stored {
				t.Errorf("a second merge gave %s", over(stored))
			}
		})
	}
}

func TestAManifestGivesOnlyItsOwnValuesItsProvenance(t *testing.T) {
	object := kubetest.Tree(t, `{spec: {hostname: own, subdomain: same}}`)
	entry := onTop(t, `{subdomain: same, nodeSelector: {a: b}, volumes: [{name: a}]}`)
	result, err := entry.Apply(object, kubetest.Shape(t, "Pod"), nil, &Session{Room: jsontree.MaxGrowth})
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]jsontree.Provenance{
		"spec": jsontree.Edited, "spec.hostname": jsontree.Untouched, "spec.subdomain": jsontree.Untouched,
		"spec.nodeSelector": jsontree.FromOverride, "spec.nodeSelector.a": jsontree.FromOverride, "spec.volumes": jsontree.FromOverride,
	} {
		if got := result.At(strings.Split(path, ".")...).Provenance(); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

func TestAManifestPaysForEachItemThatAStarReaches(t *testing.T) {
	long := strings.Repeat("x", 600)
	for _, fields := range []string{`workingDir: ` + long, `env: [{name: A, value: ` + long + `}]`} {
		entry := onTop(t, `{containers: [{name: "*", `+fields+`}]}`)
		for containers, want := range map[string]error{`{name: a}`: nil, `{name: a}, {name: b}`: jsontree.ErrTooLarge} {
			object := kubetest.Tree(t, `{spec: {containers: [`+containers+`]}}`)
			if _, err := entry.Apply(object, kubetest.Shape(t, "Pod"), nil, &Session{Room: 1000}); !errors.Is(err, want) {
				t.Errorf("%.10s in [%s]: got %v, want %v", fields, containers, err, want)
			}
		}
	}
}
