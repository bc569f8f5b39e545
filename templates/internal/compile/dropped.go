package compile

import (
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// warnOfDroppedFields warns of each value that the API server would not keep, in any version of the
// target that it serves. The values stay in the template, and each request leaves them out.
func (c *compiler) warnOfDroppedFields() {
	t := c.template
	// What these give, and for which kind, is known only when an object arrives.
	t.MayBeDropped = t.Text != nil || t.Definition.Kindless && !t.ForPods
	for _, m := range c.manifests {
		t.MayBeDropped = t.MayBeDropped || m.compiled.Text != nil
	}
	if t.Kind == nil || len(t.Problems) > 0 || t.Definition.Kindless && !t.ForPods {
		return
	}
	for _, version := range t.Kind.Versions {
		if t.Kind.Serves(version) {
			c.warnOfDroppedIn(version)
		}
	}
}

func (c *compiler) warnOfDroppedIn(version string) {
	t, shape := c.template, c.template.Shape(version)
	newDropper := func() *kube.Dropper {
		return &kube.Dropper{Version: version, Skip: func(n *jsontree.Node) bool { return t.isComputed(n) || n.Text() == kube.Star }}
	}

	dropper := newDropper()
	dropper.Object(t.partial.Root, shape)
	for _, dropped := range dropper.Dropped {
		c.warnOfDropped(slices.Concat(templatePath, keysOf(dropped.Path)), "", dropped)
	}
	// Elsewhere the warning stands at the field of the spec, and its message has the path in the object.
	warnUnder := func(field string, find func(*kube.Dropper)) {
		dropper := newDropper()
		find(dropper)
		for _, dropped := range dropper.Dropped {
			c.warnOfDropped([]string{"spec", field}, dropped.Path.String()+" ", dropped)
		}
	}
	warnUnder("templateText", func(d *kube.Dropper) { d.Object(c.trialText, shape) })
	for _, overlay := range t.Overlays {
		warnUnder("generators", func(d *kube.Dropper) { d.Object(overlay.Root, shape) })
	}
	kept := c.manifestsOfThisCluster()
	for _, m := range c.manifests {
		if kept[m.compiled] {
			warnUnder("overrides", func(d *kube.Dropper) { d.Object(m.compiled.Root, shape) })
			warnUnder("overrides", func(d *kube.Dropper) { d.Object(m.trialText, shape) })
		}
	}
	for _, entry := range t.Overrides {
		warnUnder("overrides", func(d *kube.Dropper) { entry.FindDropped(d, shape) })
	}
}

func (c *compiler) warnOfDropped(at []string, subject string, dropped kube.Dropped) {
	t := c.template
	t.MayBeDropped = true
	warning := t.Definition.Problem(at, "%sis left out: %s: %s", subject, dropped.Reason, dropped.Fix)
	warning.Reason = source.FieldDropped
	if dropped.Origin != nil {
		warning.Line = dropped.Origin.Line
	}
	// No reader gets further than this, and a status has to hold them all.
	const most = 50
	if len(t.Warnings) < most && !slices.Contains(t.Warnings, warning) {
		t.Warnings = append(t.Warnings, warning)
	}
}

func keysOf(path kube.Path) []string {
	keys := make([]string, len(path))
	for i, step := range path {
		if keys[i] = step.Key; step.Item != nil {
			keys[i] = strconv.Itoa(step.Index)
		}
	}
	return keys
}
