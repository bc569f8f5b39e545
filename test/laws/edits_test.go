package laws

import (
	"maps"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

// This file draws what law 7 needs beyond package draw: overrides, and edits to manifests and templates.

// operation is one override, with a path from the root of a Pod. EDITION in a value becomes a word
// that changes when the template is edited.
type operation struct{ op, path, value string }

// wheres holds the where of some operations, by their path. Each turns false once its operation has run.
var wheres = map[string]string{
	"/metadata/labels/guarded":  "!object.metadata.?labels.guarded.hasValue()",
	"/spec/containers/*/stdin":  "!has(item.stdin) && item.name != 'helper'",
	"/spec/containers/*/args/*": "item.startsWith('--debug')",
}

// operations never make an object invalid, since overrides are exempt from law 2.
var operations = []operation{
	{"replace", "/metadata/labels/owner", `"EDITION"`},
	{"replace", "/spec/containers/*/imagePullPolicy", `"Always"`},
	{"replace", "/spec/containers/[name=app]/workingDir", `"/EDITION"`},
	{"replace", "/spec/containers/*/image", `"EDITION.example/{{ .item.image | base }}"`},
	{"replace", "/spec/containers/[name=app]/terminationMessagePath", `"/EDITION/{{ .item.name }}"`},
	{"add", "/spec/containers/[name=app]/env/-", `{"name": "LEVEL", "value": "EDITION"}`},
	{"add", "/spec/containers/[name=app]/env/-", `{"name": "IMAGE", "value": "{{ .item.image }}"}`},
	{"add", "/spec/containers/[name=app]/args/-", `"--EDITION"`},
	{"replace", "/metadata/labels/guarded", `"EDITION"`},
	{"replace", "/spec/containers/*/stdin", `true`},
	{"remove", "/spec/containers/*/args/*", ""},
	{"add", "/spec/tolerations/-", `{"key": "EDITION", "operator": "Exists"}`},
	{"remove", "/spec/containers/[name=app]/args/[=--debug]", ""},
	{"remove", "/spec/containers/*/env/[name=DEBUG]", ""},
	{"remove", "/spec/containers/[name=app]/workingDir", ""},
}

// manifests are merged on top before the operations. Like those, they never make an object invalid.
var manifests = []string{
	`{"metadata": {"labels": {"forced": "EDITION"}}, "spec": {"containers": [{"name": "*", "imagePullPolicy": "Always"}]}}`,
	`{"spec": {"containers": [{"name": "*", "image": "EDITION.example/{{ .item.image | base }}"}]}}`,
	`{"spec": {"containers": [{"name": "app", "workingDir": "/EDITION", "env": [{"name": "LEVEL", "value": "EDITION"}]}]}}`,
	`{"spec": {"tolerations": [{"key": "top-EDITION", "operator": "Exists"}]}}`,
}

// The editions tell a template's values before and after its edit.
const firstEdition, editedEdition = "first", "second"

// drawnTemplate is a template in a form that is easy to edit.
type drawnTemplate struct {
	name       string
	pod        tree
	operations []operation
	// manifest is one of manifests, or "".
	manifest string
	edition  string
	// targetsPods is set where the template is for Pods, and named on a sandbox.
	targetsPods, overridesReplicas bool
	// hasFurtherTarget asks for a second kind in targets, where furtherTargets has one.
	hasFurtherTarget bool
}

// furtherTargets gives some kinds another that has its pod template in the same place.
var furtherTargets = map[string]tree{
	"Deployment":  {"group": "apps", "kind": "DaemonSet"},
	"StatefulSet": {"group": "apps", "kind": "Deployment"},
	"DaemonSet":   {"group": "apps", "kind": "StatefulSet"},
	"Job":         {"group": "apps", "kind": "Deployment"},
}

func drawOperations(g draw.Generator) []operation {
	var drawn []operation
	for range g.IntN(4) {
		next := draw.Pick(g, operations)
		if !slices.ContainsFunc(drawn, func(other operation) bool { return other.path == next.path }) {
			drawn = append(drawn, next)
		}
	}
	return drawn
}

// resource returns the ClusterBaseTemplate. An empty onUpdate leaves the default.
func (t drawnTemplate) resource(k kind, onUpdate string) tree {
	if t.targetsPods {
		k = podKind
	}
	// These values are in every template, so that an author can always write one of its own.
	pod := clone(t.pod)
	mapAt(pod, "metadata", "labels")["tier"] = t.edition
	everyContainer := firstContainer(pod)
	everyContainer["env"] = append(items(everyContainer["env"]), tree{"name": "TIER", "value": t.edition})

	var patch []any
	for _, o := range t.operations {
		entry := tree{"op": o.op, "path": strings.Join(slices.Concat([]string{""}, k.podPath), "/") + o.path}
		if value, err := decode([]byte(`{"value": ` + strings.ReplaceAll(o.value, "EDITION", t.edition) + `}`)); err == nil {
			maps.Copy(entry, value)
		}
		if where, ok := wheres[o.path]; ok {
			entry["where"] = where
		}
		patch = append(patch, entry)
	}
	if t.overridesReplicas && k.hasReplicas {
		patch = append(patch, tree{"path": "/spec/replicas", "value": 3})
	}
	spec := tree{"target": tree{"group": k.group, "kind": k.name}, "goTemplate": true, "template": k.around(pod)}
	if further, isKnown := furtherTargets[k.name]; isKnown && t.hasFurtherTarget && !t.overridesReplicas {
		// The further kind comes first, so that the object's is not the one that stands for the template.
		spec["targets"] = []any{further, spec["target"]}
		delete(spec, "target")
	}
	var overrides []any
	if manifest, err := decode([]byte(strings.ReplaceAll(t.manifest, "EDITION", t.edition))); err == nil {
		overrides = append(overrides, tree{"template": k.around(manifest)})
	}
	if len(patch) > 0 {
		overrides = append(overrides, tree{"patch": patch})
	}
	if len(overrides) > 0 {
		spec["overrides"] = overrides
	}
	if onUpdate != "" {
		spec["onUpdate"] = onUpdate
	}
	return tree{"apiVersion": "undercoat.dev/v1alpha1", "kind": "ClusterBaseTemplate", "metadata": tree{"name": t.name}, "spec": spec}
}

// firstContainer is "app" in a Pod, and "*" in a template.
func firstContainer(pod tree) tree { return draw.Containers(fields(pod["spec"]))[0] }

func addEnv(pod tree, name string) {
	app := firstContainer(pod)
	if !slices.ContainsFunc(items(app["env"]), func(variable any) bool { return fields(variable)["name"] == name }) {
		app["env"] = append(items(app["env"]), tree{"name": name, "value": "own"})
	}
}

// drawAuthorsPod returns a Pod with some of the values that the templates and their overrides touch.
func drawAuthorsPod(g draw.Generator) (tree, error) {
	pod, err := g.Pod()
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"TIER", "LEVEL", "DEBUG"} {
		if g.IntN(4) == 0 {
			addEnv(pod, name)
		}
	}
	if g.IntN(2) == 0 {
		firstContainer(pod)["args"], firstContainer(pod)["workingDir"] = []any{"--debug", "--serve"}, "/own"
	}
	if g.IntN(3) == 0 {
		mapAt(pod, "metadata", "labels")[draw.Pick(g, []string{"tier", "owner"})] = "own"
	}
	return pod, nil
}

// edit changes an author's Pod in place.
type edit struct {
	name   string
	change func(g draw.Generator, pod tree) error
}

var (
	newImage = edit{"a new image", func(_ draw.Generator, pod tree) error {
		firstContainer(pod)["image"] = "app:2"
		return nil
	}}
	// conflicting is drawn several times, until a template's value is left out because of it.
	conflicting = edit{"new traits", addTraits}

	edits = []edit{
		newImage, conflicting, conflicting,
		{"a new container", func(_ draw.Generator, pod tree) error {
			spec := fields(pod["spec"])
			spec["containers"] = append(items(spec["containers"]), tree{"name": "extra", "image": draw.Image})
			return nil
		}},
		{"a new variable", func(_ draw.Generator, pod tree) error {
			addEnv(pod, "EXTRA")
			return nil
		}},
		{"a value of its own", func(g draw.Generator, pod tree) error {
			mapAt(pod, "metadata", "labels")["tier"] = "edited"
			if g.IntN(2) == 0 {
				addEnv(pod, "TIER")
			}
			return nil
		}},
		{"values taken out", takeOut},
		{"values taken out", takeOut},
	}
)

func addTraits(g draw.Generator, pod tree) error {
	added, err := g.AddTraits(fields(pod["spec"]))
	for key, value := range annotationsOf(added) {
		mapAt(pod, "metadata", "annotations")[key] = value
	}
	return err
}

// takeOut removes about half of the optional fields of a Pod or template, and of its first container.
func takeOut(g draw.Generator, pod tree) error {
	for _, object := range []tree{fields(pod["metadata"]), fields(pod["spec"]), firstContainer(pod)} {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if key != "containers" && key != "name" && key != "image" && g.IntN(2) == 0 {
				delete(object, key)
			}
		}
	}
	return nil
}
