package generator

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// anyExpression reports whether the test holds for an expression that has a part in a generator's sets.
func anyExpression(written *jsontree.Node, test func(text string) bool) bool {
	if compute.IsComputed(written) {
		return test(written.Text())
	}
	return slices.ContainsFunc(written.Members(), func(m jsontree.Member) bool { return anyExpression(m.Value, test) }) ||
		slices.ContainsFunc(written.Items(), func(item *jsontree.Node) bool { return anyExpression(item, test) })
}

// readsRows reports whether the second generator of a matrix reads a value that the first may give. It
// errs toward true, which only means that the second runs for each row.
func readsRows(first, second *jsontree.Node) bool {
	// Every key that the first can give is written in it, unless its sets come from outside the template.
	// The namespace and cluster generators give a key of their own name.
	written := map[string]bool{}
	addKeys(written, first)
	givesAnyKey := written["configMaps"] || written["configMap"] || written["custom"]
	// A generator's own template is computed later, and has no part in its sets.
	return anyExpression(second.With("template", nil), func(text string) bool {
		keys, all := compute.KeysRead(text, "params")
		return all || slices.ContainsFunc(keys, func(key string) bool { return givesAnyKey || written[key] })
	})
}

func addKeys(keys map[string]bool, node *jsontree.Node) {
	for _, member := range node.Members() {
		keys[member.Key] = true
		addKeys(keys, member.Value)
	}
	for _, item := range node.Items() {
		addKeys(keys, item)
	}
}

// readsRequest reports whether a generator reads anything but .params and .cluster. It errs toward
// true, which only means that the sets are worked out for each request.
func readsRequest(written *jsontree.Node) bool {
	if compute.IsComputed(written) {
		return readsRequestInput(written.Text())
	}
	for _, member := range written.Members() {
		isNamespaceGenerator := member.Key == "namespace" && member.Value.Kind() == jsontree.Object
		// A generator's own template is computed later, and has no part in its sets.
		if isNamespaceGenerator || member.Key != "template" && readsRequest(member.Value) {
			return true
		}
	}
	return slices.ContainsFunc(written.Items(), readsRequest)
}
func readsRequestInput(text string) bool { return !compute.ReadsOnly(text, "params", "cluster") }

// readsObject reports whether the sets of some generators can hold values of the object.
func readsObject(written *jsontree.Node) bool {
	if compute.IsComputed(written) {
		return !compute.ReadsOnly(written.Text(), "params", "cluster", "namespace", "user")
	}
	inMember := func(member jsontree.Member) bool {
		isOverlay := member.Key == "template" && member.Value.Kind() == jsontree.Object
		return !isOverlay && readsObject(member.Value)
	}
	return slices.ContainsFunc(written.Members(), inMember) || slices.ContainsFunc(written.Items(), readsObject)
}
