package registration

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// hintHook returns the entry for writes that set or change an annotation where it may not work. It
// never blocks. An object that a controller made is not sent, because it has no author to tell.
func (c Config) hintHook() registrationv1.ValidatingWebhook {
	tests := c.hintTests()
	kinds := slices.SortedFunc(maps.Keys(tests), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	// Most workloads have the same test, which is written once for all of them.
	kindsByTest := map[string][]schema.GroupKind{}
	for _, kind := range kinds {
		test := or(tests[kind]...)
		kindsByTest[test] = append(kindsByTest[test], kind)
	}
	var terms []string
	for _, test := range slices.Sorted(maps.Keys(kindsByTest)) {
		terms = append(terms, and(isOneOf(kindsByTest[test]).Expression, test))
	}

	hint := c.validating("hint", HintPath, registrationv1.Ignore, lenientTimeoutSeconds)
	hint.Rules = rules([]registrationv1.OperationType{registrationv1.Create, registrationv1.Update}, kinds)
	hint.MatchConditions = []registrationv1.MatchCondition{
		{Name: "changes-an-annotation", Expression: or(terms...)},
		{Name: "has-no-controller", Expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false))"},
	}
	return hint
}

// hintTests returns, for each kind, the CEL tests of which one must hold for a write to get a hint.
func (c Config) hintTests() map[schema.GroupKind][]string {
	params := []string{v1alpha1.ParamsAnnotation}
	choices := slices.Concat(c.Annotations, params)
	all := append(slices.Clone(choices), v1alpha1.KeepAnnotation)
	own := []string{"metadata"}
	tests := map[schema.GroupKind][]string{}
	watch := func(kind schema.GroupKind, metadata, keys []string) {
		tests[kind] = append(tests[kind], changesEntry(slices.Concat(metadata, []string{"annotations"}), keys))
	}

	for _, workload := range kube.Workloads {
		kind := schema.GroupKind{Group: workload.Group, Kind: workload.Kind}
		// The mutating webhook gives the hint about names for the kinds that it sees.
		if slices.Contains(c.Kinds, kind) {
			watch(kind, own, params)
		} else {
			watch(kind, own, choices)
		}
		watch(kind, slices.Concat(workload.Path, own), choices)
	}
	for kind, podTemplate := range c.sandboxes() {
		watch(kind, own, params)
		watch(kind, slices.Concat(podTemplate, own), choices)
		tests[kind] = append(tests[kind], changesEntry([]string{"metadata", "labels"}, c.Annotations))
		if kind == kube.BatchSandbox {
			tests[kind] = append(tests[kind], changesShards(choices), joinsPool(podTemplate, choices))
		}
	}
	for _, place := range kube.DeadEnds {
		watch(place.Kind, place.Path, all)
	}
	return tests
}

// sandboxes returns the path to the pod template in every sandbox kind.
func (c Config) sandboxes() map[schema.GroupKind][]string {
	paths := map[schema.GroupKind][]string{}
	for _, sandbox := range kube.Sandboxes {
		paths[schema.GroupKind{Group: sandbox.Group, Kind: sandbox.Kind}] = sandbox.Path
	}
	maps.Copy(paths, c.PodTemplates)
	return paths
}

// changesEntry returns CEL that is true when the map at the path has one of the keys, and the write
// creates the object or changes what the map holds for one of them.
func changesEntry(path, keys []string) string {
	changes := fmt.Sprintf("%s.exists(key, %s != %s)", celList(keys), entryOf("object", path), entryOf("oldObject", path))
	return and(hasEntry("object", path, keys), or("oldObject == null", changes))
}

// changesShards returns CEL that is true when a BatchSandbox gets new shard patches, and one has one of the keys.
func changesShards(keys []string) string {
	return and(shardHasEntry(keys), or("oldObject == null", "object.?spec.?shardPatches.orValue([]) != oldObject.?spec.?shardPatches.orValue([])"))
}

// joinsPool returns CEL that is true when an update gives a poolRef to a BatchSandbox that has one of the keys.
func joinsPool(podTemplate, keys []string) string {
	own := []string{"metadata", "annotations"}
	return and("oldObject != null", `oldObject.?spec.?poolRef.orValue("") == ""`, `object.?spec.?poolRef.orValue("") != ""`,
		or(hasEntry("object", own, keys), hasEntry("object", slices.Concat(podTemplate, own), keys), shardHasEntry(keys)))
}

func shardHasEntry(keys []string) string {
	return fmt.Sprintf("object.?spec.?shardPatches.orValue([]).exists(shard, %s)", hasEntry("shard", []string{"metadata", "annotations"}, keys))
}

func hasEntry(object string, path, keys []string) string {
	return fmt.Sprintf(`%s.exists(key, %s != "")`, celList(keys), entryOf(object, path))
}

// entryOf returns CEL for what the map at the path holds for the variable key, which is "" if anything is missing.
func entryOf(object string, path []string) string {
	for _, field := range path {
		object += fmt.Sprintf("[?%q]", field)
	}
	return object + `[?key].orValue("")`
}
