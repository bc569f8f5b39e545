package compile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// The checks in this file are for parts that compile, and cannot do what they seem to. Nearly all
// give warnings: the rest of the template works, and an error would switch it off. A field that the
// schema lacks is one of them, because a newer cluster's objects may have it.

// maxWarnings bounds what a catalog keeps for one template.
const maxWarnings = 50

func (c *compiler) warnUnder(prefix []string, found []schema.Problem) {
	for _, finding := range found {
		if len(c.template.Warnings) < maxWarnings {
			c.warn(slices.Concat(prefix, finding.Path), "%s", finding.Message)
		}
	}
}

func (c *compiler) warnOfFaults(at []string, faults []string) {
	for _, fault := range faults {
		c.warnUnder(at, []schema.Problem{{Message: fault}})
	}
}

// checkMistakes covers everything but the patches and the generators, which are checked as they compile.
func (c *compiler) checkMistakes() {
	t := c.template
	for i, name := range t.SkipContainers {
		if kube.IsGlob(name) {
			c.warnOfFaults([]string{"spec", "skipContainers", strconv.Itoa(i)},
				[]string{strconv.Quote(name) + " is taken as a name, not as a glob: list each whole name"})
		}
	}
	if at := []string{"spec", "skipContainersInParents"}; t.SkipContainersInParents && len(t.SkipContainers) == 0 {
		c.warnOfFaults(at, []string{"does nothing without skipContainers: list the containers there, or delete it"})
	} else if t.SkipContainersInParents && len(c.spec.Extends) == 0 {
		c.warnOfFaults(at, []string{"does nothing without extends, since a lower layer is no parent: name a parent, or delete it"})
	}
	// The other checks rely on the limits and the shapes that compiling enforces.
	if len(t.Problems) > 0 {
		return
	}
	if t.Match != nil {
		if len(t.Match.NamespaceNames.Included) > 0 && !t.Kind.Namespaced && t.Target.String() != "Namespace" {
			c.warnOfFaults([]string{"spec", "match", "namespaces"}, []string{"does not narrow a kind outside namespaces, so every " + t.Target.Kind +
				" passes it: select those with names or objectSelector, in a template of their own"})
		}
		for i, written := range t.Match.Written.Conditions {
			at := []string{"spec", "match", "conditions", strconv.Itoa(i), "expression"}
			c.warnOfFaults(at, condition.UnknownFields(written.Expression, t.Kind.Root()))
		}
	}
	for i := range c.listKeys {
		if reason := c.whyListKeyIsIgnored(i); reason != "" {
			c.warnOfFaults([]string{"spec", "listKeys", strconv.Itoa(i)}, []string{c.spec.ListKeys[i].Path + " is ignored, because " + reason})
		}
	}
	if t.ForPods || !t.Definition.Kindless {
		c.checkPartialMistakes(templatePath, t.partial, !t.Audit && !t.ReplaceLists)
	}
	c.checkManifestMistakes()
	c.warnOfStandInWithImage()
	if t.Target == kube.AgentSandboxTemplate && c.standsAlone() {
		for _, clash := range kube.ControllerClashes(t.partial.Root) {
			// A dnsPolicy is right for every SandboxTemplate that brings its own network policy.
			if !clash.Path.Is([]string{"spec", "podTemplate", "spec", "dnsPolicy"}) {
				c.warnOfFaults(templatePath, []string{clash.Path.String() + " " + clash.Reason})
			}
		}
	}
	if t.Text != nil {
		c.warnOfFaults([]string{"spec", "templateText"}, compute.Schemas{Object: t.Kind.Root()}.UnknownFields(c.spec.TemplateText))
	}
}

// standsAlone reports whether the template has no parent, lower layer or override to make up for what it lacks.
func (c *compiler) standsAlone() bool {
	return len(c.spec.Extends)+len(c.spec.Overrides) == 0 && c.spec.Behavior != v1alpha1.BehaviorMerge
}

// checkPartialMistakes checks a partial object. reachesAll says that every object gets the containers in it.
func (c *compiler) checkPartialMistakes(at []string, partial Partial, reachesAll bool) {
	t, shape := c.template, c.template.Shape("")
	if len(t.Problems) > 0 {
		return
	}
	for _, mistake := range slices.Concat(shape.Globs(partial.Root, t.isComputed), shape.InvalidLabels(partial.Root, t.isComputed)) {
		if mistake.Refused && reachesAll {
			c.reportUnder(at, []schema.Problem{mistake.Problem})
		} else {
			c.warnUnder(at, []schema.Problem{mistake.Problem})
		}
	}
	if partial.Computed != nil {
		object := t.Kind.Root()
		c.warnUnder(at, compute.Schemas{Object: object}.UnknownFieldsIn(partial.Root, shape, object))
	}
}

// checkTextGlobs checks what templateText gives for no input at all.
func (c *compiler) checkTextGlobs(at []string, document *jsontree.Node) {
	for _, mistake := range c.template.Shape("").Globs(document, nil) {
		c.warnOfFaults(at, []string{mistake.Message})
	}
}

// whyListKeyIsIgnored gives the reason and the fix, or "" if the entry counts in some version of the target.
func (c *compiler) whyListKeyIsIgnored(i int) string {
	t, key := c.template, c.listKeys[i]
	if slices.ContainsFunc(c.listKeys[i+1:], func(later listKey) bool { return slices.Equal(later.path, key.path) }) {
		return "a later entry has the same path: keep one"
	}
	reason := c.whyIgnoredIn(t.Shape(""), key)
	if t.Kind != nil && slices.ContainsFunc(t.Kind.Versions, func(version string) bool { return c.whyIgnoredIn(t.Shape(version), key) == "" }) {
		return ""
	}
	return reason
}

func (c *compiler) whyIgnoredIn(shape kube.Shape, key listKey) string {
	// A template beneath may give an outer list its key, and an override's append needs none there.
	standsAlone := c.standsAlone()
	for i, token := range key.path {
		if token != kube.Star {
			shape = shape.Field(token)
			continue
		}
		outer := "/" + strings.Join(key.path[:i], "/")
		if s := shape.Schema(); s != nil && s.Type == schema.Object {
			return outer + " is a map, and * stands only for a list's items: name the key"
		}
		if standsAlone && !shape.InPod() && shape.List().Join == kube.Whole {
			return outer + " is taken whole: give that list a key too"
		}
		shape = shape.Item()
	}
	rule := shape.List()
	var fields []string
	for _, k := range rule.Keys {
		fields = append(fields, k.Field)
	}
	switch {
	case rule.Join == kube.ByField && slices.Equal(fields, key.fields):
		return ""
	case len(fields) > 0:
		return "this list always joins by " + strings.Join(fields, " and ") + ": delete the entry"
	}
	return "the way that this list joins is fixed: delete the entry, and change items with an override"
}
