package compute

import (
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// HasLostItsValue reports whether a variable was written with a value, and has none once computed. It
// is then left out whole: with only its name, it would be set to "" and hide the image's own.
func HasLostItsValue(written, computed *jsontree.Node) bool {
	hasValue := func(entry *jsontree.Node) bool { return entry.Get("value") != nil || entry.Get("valueFrom") != nil }
	return hasValue(written) && !hasValue(computed)
}

// sourceFields are the fields of valueFrom without which it points at nothing.
var sourceFields = map[kube.FieldID]bool{
	{Owner: "core/v1.ConfigMapKeySelector", Name: "name"}:      true,
	{Owner: "core/v1.ConfigMapKeySelector", Name: "key"}:       true,
	{Owner: "core/v1.SecretKeySelector", Name: "name"}:         true,
	{Owner: "core/v1.SecretKeySelector", Name: "key"}:          true,
	{Owner: "core/v1.FileKeySelector", Name: "volumeName"}:     true,
	{Owner: "core/v1.FileKeySelector", Name: "path"}:           true,
	{Owner: "core/v1.FileKeySelector", Name: "key"}:            true,
	{Owner: "core/v1.ObjectFieldSelector", Name: "fieldPath"}:  true,
	{Owner: "core/v1.ResourceFieldSelector", Name: "resource"}: true,
}

// namesTheSource reports whether an empty value at this position leaves out the map that holds it.
func namesTheSource(shape kube.Shape) bool { return sourceFields[shape.FieldID()] }

// emptyMarker stands in a Text between the quotes of value: "{{ if .x }}y{{ end }}" when nothing is
// printed there. The YAML would otherwise be that of a literal "", which stays.
const emptyMarker = markerStart + markerEnd

// closesEmptyValue reports whether the next piece of a Text closes the quotes that the output so far
// has just opened for a value. The template package writes the text on each side of an action as a
// piece of its own, so a literal "" is never split.
func closesEmptyValue(output string, next []byte) bool {
	if len(next) == 0 || next[0] != '"' && next[0] != '\'' {
		return false
	}
	before, isOpen := strings.CutSuffix(output, string(next[:1]))
	return isOpen && strings.HasSuffix(before, "value: ")
}
