package compile

import (
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/override"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// writtenManifest is the template and templateText of one entry of spec.overrides.
type writtenManifest struct {
	// entry is the entry's position in spec.overrides.
	entry    int
	compiled *override.Manifest
	// trialText is what templateText gives for no input at all, or nil.
	trialText *jsontree.Node
}

func entryPath(entry int, field ...string) []string {
	return slices.Concat([]string{"spec", "overrides", strconv.Itoa(entry)}, field)
}

// compileManifests compiles what the overrides merge on top, those for other clusters too. They get
// the checks of spec.template and spec.templateText, which include every guard of a patch.
func (c *compiler) compileManifests() {
	for i, written := range c.spec.Overrides {
		if len(c.template.Problems) > source.MaxProblems {
			return
		}
		if written.Template == nil && written.TemplateText == "" {
			if len(written.Patch) == 0 {
				c.warnOfFaults(entryPath(i), []string{"changes nothing: give it template, templateText or patch, or delete it"})
			}
			continue
		}
		m := writtenManifest{entry: i, compiled: &override.Manifest{ReplaceLists: c.template.ReplaceLists}}
		if written.Template != nil {
			partial := c.compileManifest(entryPath(i, "template"), written.Template.Raw)
			m.compiled.Root, m.compiled.Computed = partial.Root, partial.Computed
		}
		if at := entryPath(i, "templateText"); written.TemplateText != "" {
			if c.expressions == nil {
				c.report(at, "needs goTemplate: set spec.goTemplate to true")
			} else {
				m.compiled.Text, m.trialText = c.compileTextAt(at, written.TemplateText, c.template.overrideOrigin(at...))
			}
		}
		c.manifests = append(c.manifests, m)
	}
}

// compileManifest compiles an entry's template.
func (c *compiler) compileManifest(at []string, data []byte) Partial {
	t := c.template
	root := c.readPartial(at, data)
	if root == nil {
		return Partial{}
	}
	c.add(t.checkInSomeVersion(func(shape kube.Shape) []source.Problem { return t.checkPartial(at, root, shape, t.isComputed) }))
	written := jsontree.MustParse(string(data)) // This cannot fail, since readPartial has parsed it.
	if written.Len() == 0 {
		c.warnOfFaults(at, []string{"is empty, so it changes nothing: fill it in, or delete it"})
	}
	c.warnOfDeletions(at, written, t.Shape(""))

	// The origins change only now, because the checks would take an override's list for a patch's value.
	shared := t.overrideOrigin(at...)
	return c.compilePartial(at, jsontree.Stamp(root, func(path []string) *jsontree.Origin {
		if !t.Definition.HasLines() {
			return shared
		}
		return t.overrideOrigin(slices.Concat(at, path)...)
	}))
}

// warnOfDeletions warns of the values that look as if they would delete a field. A null cannot be an
// error, since kubectl drops it on the way to the cluster and the revision does not count it.
func (c *compiler) warnOfDeletions(at []string, written *jsontree.Node, shape kube.Shape) {
	const fix = "counts as absent and deletes nothing: use patch with op: remove"
	if len(c.template.Warnings) >= maxWarnings {
		return
	}
	switch {
	case written.IsNull():
		// Manifests that kubectl prints have this one.
		if at[len(at)-1] != "creationTimestamp" {
			c.warnOfFaults(at, []string{"is null, which " + fix})
		}
	case shape.Absent(written):
		c.warnOfFaults(at, []string{"is an empty list, which " + fix})
	}
	shape = shape.Seeing(written)
	for _, member := range written.Members() {
		c.warnOfDeletions(append(at, member.Key), member.Value, shape.Field(member.Key))
	}
	for i, item := range written.Items() {
		c.warnOfDeletions(append(at, strconv.Itoa(i)), item, shape.Item())
	}
}

// manifestsByEntry returns the compiled manifests by their entry's position.
func (c *compiler) manifestsByEntry() map[int]*override.Manifest {
	byEntry := make(map[int]*override.Manifest, len(c.manifests))
	for _, m := range c.manifests {
		byEntry[m.entry] = m.compiled
	}
	return byEntry
}

// manifestsOfThisCluster returns the manifests of the entries that the template has kept.
func (c *compiler) manifestsOfThisCluster() map[*override.Manifest]bool {
	kept := map[*override.Manifest]bool{}
	for _, entry := range c.template.Overrides {
		kept[entry.Manifest()] = true
	}
	return kept
}

// checkManifestMistakes is checkMistakes for what the overrides merge on top.
func (c *compiler) checkManifestMistakes() {
	t, kept := c.template, c.manifestsOfThisCluster()
	isTest := func(op v1alpha1.Operation) bool { return op.Op == "test" }
	for _, m := range c.manifests {
		written := c.spec.Overrides[m.entry]
		reachesAll := kept[m.compiled] && !t.Audit && written.Where == "" && !slices.ContainsFunc(written.Patch, isTest)
		c.checkPartialMistakes(entryPath(m.entry, "template"), Partial{Root: m.compiled.Root, Computed: m.compiled.Computed}, reachesAll)
		if m.compiled.Text != nil {
			c.warnOfFaults(entryPath(m.entry, "templateText"), compute.Schemas{Object: t.Kind.Root()}.UnknownFields(written.TemplateText))
		}
	}
}

// overrideOrigin is origin for a field under spec.overrides.
func (t *Template) overrideOrigin(path ...string) *jsontree.Origin {
	origin := t.origin(path...)
	origin.Override = true
	return origin
}
