package kube

import (
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Mistake is a value that passes [Shape.Check] where it was written, and cannot do what it seems to.
type Mistake struct {
	schema.Problem
	// Refused says that the API server refuses every object that gets the value.
	Refused bool
}

// findings keeps up to [schema.MaxProblems] mistakes that are refused, and as many that are not.
type findings struct {
	mistakes []Mistake
	counts   map[bool]int
}

// add takes a problem whose path starts at prefix.
func (f *findings) add(prefix []string, problem schema.Problem, refused bool) {
	if f.counts == nil {
		f.counts = map[bool]int{}
	}
	if f.counts[refused]++; f.counts[refused] <= schema.MaxProblems {
		problem.Path = slices.Concat(prefix, problem.Path)
		f.mistakes = append(f.mistakes, Mistake{problem, refused})
	}
}

const objectMetaType = "meta/v1.ObjectMeta"

// IsGlob reports whether a name was probably meant as a pattern.
func IsGlob(name string) bool { return strings.ContainsAny(name, "*?[") }

// IsGlobOfVariables is [IsGlob] for a variable's name, in which brackets are usual: app.hosts[0].
func IsGlobOfVariables(name string) bool { return strings.ContainsAny(name, "*?") }

// Globs finds the names in a pod spec that were meant as patterns. The shape is that of the whole
// object, and skip, which may be nil, picks the scalars that are computed later.
func (s Shape) Globs(root *jsontree.Node, skip func(*jsontree.Node) bool) []Mistake {
	isLiteral := func(node *jsontree.Node) bool { return node.Text() != "" && (skip == nil || !skip(node)) }
	var found findings
	s.walk(root, nil, func(at Shape, path []string, node *jsontree.Node) {
		if !at.inPod {
			return
		}
		report := func(field, fix string, refused bool) {
			if name := node.Get(field); isLiteral(name) && IsGlob(name.Text()) {
				message := fmt.Sprintf("%.64q is taken as a name, not as a glob: %s", name.Text(), fix)
				found.add(path, schema.Problem{Path: []string{field}, Message: message}, refused)
			}
		}
		switch at.TypeName() {
		case "core/v1.Container":
			// A container without an image only fills in, and so does nothing under such a name.
			if node.Get("name").Text() != Star {
				report("name", `write "*" for every container, or each whole name`, at.builtin && isLiteral(node.Get("image")))
			}
		case "core/v1.Volume", "core/v1.VolumeMount":
			report("name", "write the whole name", false)
		case "core/v1.EnvVar":
			if IsGlobOfVariables(node.Get("name").Text()) {
				report("name", "write the whole name", false)
			}
		case "core/v1.ResourceFieldSelector":
			report("containerName", "name one container", false)
		}
	})
	return found.mistakes
}

// selectorFields hold labels to look for, whose keys and values have the rules of any label.
var selectorFields = map[FieldID]bool{
	{"meta/v1.LabelSelector", "matchLabels"}:          true,
	{"core/v1.ServiceSpec", "selector"}:               true,
	{"core/v1.ReplicationControllerSpec", "selector"}: true,
}

// InvalidLabels finds the invalid keys and values of labels and annotations. Unlike [Shape.Check], it
// also looks at selectors and at a custom kind's pod templates. Its arguments are those of [Shape.Globs].
func (s Shape) InvalidLabels(root *jsontree.Node, skip func(*jsontree.Node) bool) []Mistake {
	var found findings
	s.walk(root, nil, func(at Shape, path []string, node *jsontree.Node) {
		check := func(check fieldCheck, refused bool, keys ...string) {
			for _, problem := range check(at, node.At(keys...), skip) {
				problem.Path = slices.Concat(keys, problem.Path)
				found.add(path, problem, refused)
			}
		}
		switch {
		case selectorFields[at.field]:
			check(checkLabels, false)
		case at.field == FieldID{PodSpecType, "nodeSelector"}:
			check(checkLabels, at.builtin)
		case node.Get("metadata") != nil:
			isPodTemplate := at.Field("spec").Seeing(node.Get("spec")).IsPodSpec()
			if len(path) > 0 && !isPodTemplate && at.Field("metadata").TypeName() != objectMetaType {
				return
			}
			// Any other metadata is validated only when a controller makes an object from it.
			refused := len(path) == 0 || isPodTemplate && at.builtin
			check(checkLabels, refused, "metadata", "labels")
			check(fieldChecks[FieldID{objectMetaType, "annotations"}], refused, "metadata", "annotations")
		}
	})
	return found.mistakes
}
