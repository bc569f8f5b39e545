package catalog

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

var box = runtimeschema.GroupKind{Group: "example.com", Kind: "Box"}

// world is a cluster and its files, as a test edits them.
type world struct {
	t        *testing.T
	settings *compile.Settings
	// rest is all of the contents but the stored templates.
	rest   Contents
	stored map[source.Key]*v1alpha1.BaseTemplate
	clock  int64
}

func newWorld(t *testing.T) *world {
	settings := &compile.Settings{Sandboxes: map[runtimeschema.GroupKind][]string{box: {"spec", "podTemplate"}}}
	return &world{t: t, settings: settings, stored: map[source.Key]*v1alpha1.BaseTemplate{}}
}

func (w *world) save(namespace, name, spec string) {
	w.t.Helper()
	w.clock++
	key := source.Key{Namespace: namespace, Name: name}
	saved := &v1alpha1.BaseTemplate{ObjectMeta: metav1.ObjectMeta{
		Namespace: namespace, Name: name, UID: types.UID(fmt.Sprint(w.clock)), CreationTimestamp: metav1.NewTime(time.Unix(w.clock/3, 0)),
	}}
	if before := w.stored[key]; before != nil {
		saved.ObjectMeta = before.ObjectMeta
	}
	saved.Generation++
	if err := json.Unmarshal([]byte(spec), &saved.Spec); err != nil {
		w.t.Fatal(err, spec)
	}
	w.stored[key] = saved
}

// contents has the BaseTemplates of these namespaces only.
func (w *world) contents(namespaces ...string) Contents {
	contents := w.rest
	for _, key := range slices.SortedFunc(maps.Keys(w.stored), func(a, b source.Key) int { return strings.Compare(a.String(), b.String()) }) {
		if stored := w.stored[key]; !key.IsTenant() {
			contents.ClusterTemplates = append(contents.ClusterTemplates, &v1alpha1.ClusterBaseTemplate{ObjectMeta: stored.ObjectMeta, Spec: stored.Spec})
		} else if slices.Contains(namespaces, key.Namespace) {
			contents.Templates = append(contents.Templates, stored)
		}
	}
	return contents
}

func (w *world) update(last *Catalog, namespaces ...string) *Catalog {
	return Update(w.settings, w.contents(namespaces...), namespaces, last)
}

// The names look alike, so that a missing one has suggestions.
var (
	someNames      = []string{"base", "bases", "vase", "case", "basic", "web"}
	someNamespaces = []string{"a", "b", "c"}
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomSpec(r *rand.Rand, isTenant bool) string {
	fields := []string{fmt.Sprintf(`"template": {"metadata": {"labels": {"n": "v%d"}}}`, r.IntN(100))}
	sometimes := func(oneIn int, field string) {
		if r.IntN(oneIn) == 0 {
			key, _, _ := strings.Cut(field, ":")
			fields = append(slices.DeleteFunc(fields, func(f string) bool { return strings.HasPrefix(f, key) }), field)
		}
	}
	sometimes(3, fmt.Sprintf(`"extends": [%q]`, pick(r, someNames...)))
	sometimes(8, fmt.Sprintf(`"extends": [%q, %q]`, pick(r, someNames...), pick(r, someNames...)))
	sometimes(map[bool]int{true: 1, false: 4}[isTenant], fmt.Sprintf(`"behavior": %q`, pick(r, "Merge", "Replace", "Create")))
	sometimes(3, `"match": {"objectSelector": {"matchLabels": {"a": "b"}}}`)
	sometimes(6, `"mode": "Audit"`)
	sometimes(6, `"onUpdate": "Apply"`)
	sometimes(6, `"usableIn": {"matchLabels": {"c": "d"}}`)
	sometimes(12, `"target": {"group": "example.com", "kind": "Box"}`)
	sometimes(5, `"targets": [{"group": "example.com", "kind": "Box"}, {"kind": "Pod"}]`)
	sometimes(5, `"skipContainers": ["proxy"], "skipContainersInParents": true`)
	sometimes(12, `"generators": [{"configMaps": {}}]`)
	sometimes(12, `"template": {"spec": {"volumes": [{"name": "v", "image": {"reference": "r"}}]}}`)
	sometimes(25, `"lists": "Misspelt"`)
	return "{" + strings.Join(fields, ", ") + "}"
}

// editAtRandom returns the namespace whose stored templates it has changed, if any.
func (w *world) editAtRandom(r *rand.Rand) []string {
	namespace, name := pick(r, "", "", "a", "b", "c"), pick(r, someNames...)
	switch r.IntN(20) {
	case 0:
		w.rest.CRDs = nil
		if kind := pick(r, "", "object", "string"); kind != "" {
			crd, err := schema.FromCRD(fmt.Appendf(nil, `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
				"spec": {"group": "example.com", "names": {"kind": "Box", "plural": "boxes"}, "versions": [{"name": "v1", "served": true,
				"schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": %q}}}}}]}}`, kind))
			if err != nil {
				w.t.Fatal(err)
			}
			w.rest.CRDs = []*schema.Kind{crd}
		}
	case 1:
		settings := *w.settings
		settings.Server = kube.NewServer(nil, nil, pick(r, nil, []string{"ImageVolume"}))
		w.settings = &settings
	case 2:
		labelled := metav1.ObjectMeta{Name: "sets", Labels: map[string]string{v1alpha1.ParamsLabel: ""}}
		w.rest.ConfigMaps = []*corev1.ConfigMap{{ObjectMeta: labelled, Data: map[string]string{"k": name}}}
	case 3, 4:
		kind := map[bool]string{true: "ClusterBaseTemplate", false: "BaseTemplate"}[namespace == ""]
		file, err := source.Parse(fmt.Sprint("file-", r.Int()), fmt.Appendf(nil,
			"{apiVersion: undercoat.dev/v1alpha1, kind: %s, metadata: {name: %s, namespace: %q}, spec: %s}", kind, name, namespace, randomSpec(r, namespace != "")))
		if err != nil {
			w.t.Fatal(err)
		}
		w.rest.Sources = append(slices.Clone(w.rest.Sources[max(0, len(w.rest.Sources)-2):]), file)
	case 5, 6, 7, 8, 9:
		delete(w.stored, source.Key{Namespace: namespace, Name: name})
		return []string{namespace}
	default:
		w.save(namespace, name, randomSpec(r, namespace != ""))
		return []string{namespace}
	}
	return nil
}

// picture spells out all that requests can learn of a group. It tells templates apart by their order of
// appearance, so it also shows where two entries have different copies of one.
func picture(c *Catalog, namespace string) string {
	var text strings.Builder
	var seen []*compile.Template
	parts := func(list []Part) (spelt []string) {
		for _, part := range list {
			t := part.Template
			if !slices.Contains(seen, t) {
				seen = append(seen, t)
			}
			spelt = append(spelt, fmt.Sprintf("%d %x %s %v %v", slices.Index(seen, t), t.Hash[:4], t.Target, part.Exempt, []bool{t.OnlyMetadata, part.Audit, part.Replaced, part.RunsAgain}))
		}
		return spelt
	}
	spell := func(e *Entry) {
		fmt.Fprintln(&text, e.Key, e.Revision, e.IsPolicy, e.OnUpdate, e.Match != nil, len(e.UsableIn), e.Template.Kind != nil,
			parts(e.Merges), parts(e.Overrides), e.Problems, e.Template.Warnings)
	}
	visible := slices.Concat(c.EntriesIn(""), c.EntriesIn(namespace))
	for _, entry := range visible {
		for _, variant := range entry.Variants() {
			spell(variant)
		}
		fmt.Fprintln(&text, "  over", slices.Index(visible, entry.Beneath), "under", slices.Index(visible, c.Get(entry.Key)))
	}
	for _, kind := range []runtimeschema.GroupKind{kube.Pod, box} {
		for _, policy := range c.Policies(namespace, kind).All() {
			spell(policy)
		}
	}
	return text.String()
}

func TestAnUpdatedCatalogEqualsOneBuiltFromNothing(t *testing.T) {
	ready, all := 0, 0
	for seed := range uint64(15) {
		r, w := rand.New(rand.NewPCG(seed, 0)), newWorld(t)
		var updated, rebuilt *Catalog
		for step := range 60 {
			var edited []string
			for range 1 + r.IntN(2) {
				edited = append(edited, w.editAtRandom(r)...)
			}
			last, pictures := updated, map[string]string{}
			if last != nil {
				for _, namespace := range someNamespaces {
					pictures[namespace] = picture(last, namespace)
				}
			}
			updated, rebuilt = w.update(last, edited...), Build(w.settings, w.contents(someNamespaces...), rebuilt)
			fresh := Build(w.settings, w.contents(someNamespaces...))

			for _, namespace := range append([]string{""}, someNamespaces...) {
				want := picture(fresh, namespace)
				for how, c := range map[string]*Catalog{"updated": updated, "rebuilt": rebuilt} {
					if got := picture(c, namespace); got != want || !maps.Equal(c.targeted, fresh.targeted) {
						t.Fatalf("seed %d, step %d, namespace %q: the %s catalog has\n%s%v\nand a fresh one\n%s%v", seed, step, namespace, how, got, c.targeted, want, fresh.targeted)
					}
				}
				if before, ok := pictures[namespace]; ok && picture(last, namespace) != before {
					t.Fatalf("seed %d, step %d: the update changed namespace %q of the catalog before it", seed, step, namespace)
				}
				isShared := last != nil && slices.Equal(last.EntriesIn(namespace), updated.EntriesIn(namespace))
				if last != nil && !isShared && !slices.Contains(updated.ChangedSince(last), namespace) {
					t.Fatalf("seed %d, step %d: namespace %q has changed, and is not listed", seed, step, namespace)
				}
			}
			for _, entry := range updated.Entries() {
				if all++; entry.Ready() {
					ready++
				}
			}
		}
	}
	if ready < all/5 || ready > all*4/5 {
		t.Errorf("%d of %d templates were Ready, so the edits try too little", ready, all)
	}
}

func TestAnEditSharesAllThatDoesNotDependOnIt(t *testing.T) {
	for _, test := range []struct {
		name, namespace, template, spec string
		// relinked lists the entries that are not those of the catalog before.
		relinked, changed string
	}{
		{"a tenant's edit", "child", "web", `{"extends": ["base"], "mode": "Audit"}`, "child/web", `["child"]`},
		{"a new tenant", "new", "web", `{}`, "new/web", `["new"]`},
		{"an edit of a parent", "", "base", `{"lists": "Replace"}`, "base middle child/web grandchild/web layer/base", `["" "child" "grandchild" "layer"]`},
		{"an edit of a parent's child", "", "middle", `{}`, "middle grandchild/web", `["" "grandchild"]`},
		{"an edit of a template that nobody extends", "", "other", `{"match": {}}`, "other", `[""]`},
		{"a new policy, which might be a suggestion", "", "policy", `{"match": {}}`, "policy orphan/web", `["" "orphan"]`},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t)
			w.save("", "base", `{}`)
			w.save("", "middle", `{"extends": ["base"]}`)
			w.save("", "other", `{}`)
			w.save("alone", "web", `{"match": {}}`)
			w.save("child", "web", `{"extends": ["base"]}`)
			w.save("grandchild", "web", `{"extends": ["middle"]}`)
			w.save("layer", "base", `{"behavior": "Replace"}`)
			w.save("orphan", "web", `{"extends": ["gone"]}`)
			before := w.update(nil, "alone", "child", "grandchild", "layer", "orphan")
			w.save(test.namespace, test.template, test.spec)
			after := w.update(before, test.namespace)

			var relinked []string
			for _, entry := range after.Entries() {
				was := before.Get(entry.Key)
				if entry != was {
					relinked = append(relinked, entry.Key.String())
				}
				if isEdited := entry.Key == (source.Key{Namespace: test.namespace, Name: test.template}); !isEdited && entry.Template != was.Template {
					t.Errorf("%s was compiled again", entry.Key)
				}
			}
			if got := strings.Join(relinked, " "); got != test.relinked {
				t.Errorf("linked again: %s, want %s", got, test.relinked)
			}
			if got := fmt.Sprintf("%q", after.ChangedSince(before)); got != test.changed {
				t.Errorf("changed: %s, want %s", got, test.changed)
			}
		})
	}
}

func TestATemplateThatWasOverTheBudgetIsCompiledOnceThereIsRoom(t *testing.T) {
	// Each parent counts 3 KiB, whether or not it is a repeat.
	large := `{"extends": [` + strings.Repeat(`"base", `, compile.NamespaceBudget/(5<<10)) + `"base"]}`
	w := newWorld(t)
	w.save("", "base", `{}`)
	w.save("a", "first", large)
	w.save("a", "second", large)
	full := w.update(nil, "a")
	if !full.Lookup("a", "second").Template.Omitted {
		t.Fatal("both templates fit")
	}
	second := full.AfterChange(source.Key{Namespace: "a", Name: "first"}, &v1alpha1.TemplateSpec{}, nil).Lookup("a", "second")
	if !second.Ready() || !second.Includes(full.Lookup("", "base").Template) {
		t.Errorf("with room for it, the template is %s", describe(second))
	}
}

func TestASaveIsJudgedWithoutTheOtherNamespaces(t *testing.T) {
	w := newWorld(t)
	w.save("", "base", `{}`)
	w.save("a", "web", `{"extends": ["base"]}`)
	w.save("b", "web", `{"extends": ["base"]}`)
	before := w.update(nil, "a", "b")

	after := before.AfterChange(source.Key{Namespace: "a", Name: "new"}, &v1alpha1.TemplateSpec{Extends: []string{"web"}}, nil)
	if after.cluster != before.cluster || len(after.EntriesIn("b")) > 0 || !after.Lookup("a", "new").Ready() {
		t.Errorf("a tenant's save gives\n%s", picture(after, "a")+picture(after, "b"))
	}
	if after = before.AfterChange(source.Key{Name: "base"}, &v1alpha1.TemplateSpec{}, nil); len(after.Entries()) != 1 {
		t.Errorf("the save of a parent links %d templates", len(after.Entries()))
	}
}
