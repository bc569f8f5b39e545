package gatekeeper

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const noContainerAdded = "Where the named container is missing nothing changes. Gatekeeper added one without a usable image."

// setOperations returns the operation that writes the value where all list items on the way exist, if there can be one.
func (w writer) setOperations(value *jsontree.Node) []v1alpha1.Operation {
	path := w.path()
	tests := w.existenceTests(path)
	if w.mustNotExist != none {
		if path.last().isItem {
			return nil
		}
		tests = append(tests, "!"+isPresent(path))
	}
	return []v1alpha1.Operation{{Path: path.pointer(), Value: w.wrap(len(path)-1, value).Append(nil), Where: strings.Join(tests, " && ")}}
}

// existenceTests returns the test for MustExist, unless picking the items of the path already makes it.
func (w writer) existenceTests(path location) []string {
	if w.mustExist < path.afterLastItem() {
		return nil
	}
	return []string{isPresent(w.location[:w.mustExist+1])}
}

// createOperations returns an operation for each keyed item that Gatekeeper appends when it is missing.
// Nothing is created above a glob, which would have no item to pick, or above what must exist.
func (w writer) createOperations() []v1alpha1.Operation {
	var operations []v1alpha1.Operation
	for i, s := range slices.Backward(w.path()) {
		if s.isGlob() || i <= w.mustExist {
			break
		}
		if !s.isItem {
			continue
		}
		list := w.location[:i]
		rule := list.shapeIn(w.shape).List()
		var item *jsontree.Node
		if w.kind == assignImage {
			item = w.wrap(i, w.newImage())
		} else {
			item = w.wrap(i, w.valueAtLocation())
		}
		if rule.Containers && (item.Get("image") == nil || w.kind == assignImage && w.spec.Parameters.AssignPath == "") {
			w.differ(noContainerAdded)
			break
		}
		if rule.Tolerations {
			w.differ(coveredToleration)
		} else if len(rule.Keys) > 0 && !slices.ContainsFunc(rule.Keys, func(key kube.Key) bool { return key.Field == s.name }) {
			w.differ(replacesSameKey(list.last().name, rule.Keys[0].Field))
		}
		tests := append(w.existenceTests(list), lacksItem(list, s))
		operations = append(operations, v1alpha1.Operation{Op: "add", Path: list.pointer() + "/-", Value: item.Append(nil), Where: strings.Join(tests, " && ")})
	}
	return operations
}

const coveredToleration = "A toleration is not added where one of the Pod's already covers it."

func replacesSameKey(list, key string) string {
	return "A new item of " + list + " replaces one with the same " + key + ", where Gatekeeper kept both."
}

// noteHowItemsJoin states where a list that a ModifySet takes for a set is more than that to Undercoat.
func (w writer) noteHowItemsJoin() {
	rule := w.location.shapeIn(w.shape).List()
	switch {
	case rule.Tolerations:
		w.differ(coveredToleration)
	case len(rule.Keys) > 0:
		w.differ(replacesSameKey(w.location.last().name, rule.Keys[0].Field))
	case !w.shape.IsBuiltin() && !w.value.Items()[0].IsScalar():
		w.differ(replacesSameKey(w.location.last().name, "key, if the list has keys"))
	}
}

// writeMerge appends each value of a ModifySet that its list lacks.
func (w writer) writeMerge() {
	w.noteHowItemsJoin()
	if operations := w.createOperations(); len(operations) > 0 {
		w.addPatch(operations)
	}
	values := distinct(w.value.Items())
	if len(values) < w.value.Len() && w.mustExist < len(w.location)-1 {
		// A new list gets the values as they are written, with those that repeat.
		tests := append(w.existenceTests(w.location), "!"+isPresent(w.location))
		w.addPatch([]v1alpha1.Operation{{Path: w.location.pointer(), Value: w.valueAtLocation().Append(nil), Where: strings.Join(tests, " && ")}})
	}
	var operations []v1alpha1.Operation
	for _, value := range values {
		operations = append(operations, v1alpha1.Operation{
			Op: "add", Path: w.location.pointer() + "/-", Value: w.literal(value).Append(nil), Where: strings.Join(w.existenceTests(w.location), ""),
		})
	}
	// What one entry appends to a command line is added as a whole, and Gatekeeper looks for each word alone.
	name := strings.ToLower(w.location.last().name)
	if !strings.HasSuffix(name, "args") && !strings.HasSuffix(name, "command") {
		w.addPatch(operations)
		return
	}
	for operation := range slices.Chunk(operations, 1) {
		w.addPatch(operation)
	}
}

// writePrune removes each value of a ModifySet from its list.
func (w writer) writePrune() {
	for i, s := range slices.Backward(w.location) {
		if s.isGlob() || i <= w.mustExist {
			break
		}
		if s.isItem {
			w.differ("Where the named item is missing nothing changes. Gatekeeper added one that had only its key.")
		}
	}
	var operations []v1alpha1.Operation
	var others []string
	for _, value := range distinct(w.value.Items()) {
		// In a path, {{ would get a warning that paths are not computed.
		if value.IsScalar() && value.Text() != "" && !strings.Contains(value.Text(), "{{") {
			operations = append(operations, v1alpha1.Operation{Op: "remove", Path: w.location.pointer() + "/[=" + jsontree.EscapeKey(value.Text()) + "]"})
		} else {
			others = append(others, "item == "+celValue(value))
		}
	}
	if len(others) > 0 {
		operations = append(operations, v1alpha1.Operation{Op: "remove", Path: w.location.pointer() + "/*", Where: strings.Join(others, " || ")})
	}
	w.addPatch(operations)
}

func distinct(values []*jsontree.Node) []*jsontree.Node {
	var kept []*jsontree.Node
	for _, value := range values {
		if !slices.ContainsFunc(kept, func(other *jsontree.Node) bool { return jsontree.Equal(value, other) }) {
			kept = append(kept, value)
		}
	}
	return kept
}
