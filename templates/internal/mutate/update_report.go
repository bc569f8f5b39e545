package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/update"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// overrideChange is a value that one template's overrides have changed in a pass.
type overrideChange struct {
	template *compile.Template
	change   update.Replacement
}

// report tells the writer what the templates have done to the write.
func (u *updating) report(result updated) {
	report := u.admission.result
	for _, warning := range result.warnings {
		report.warn("%s", warning)
	}
	u.warnOfMissingTemplates()
	for _, kept := range result.kept {
		if kept.Origin != nil {
			report.warn("template %q: %s cannot change, so it keeps its stored value: create the object again to get the template's", kept.Origin.Template, kept.Path)
		} else if kept.IsUncertain {
			report.warn("%s cannot change, so it keeps its stored value, which may come from an earlier revision of a template", kept.Path)
		}
	}
	p := result.pass
	if p == nil {
		return
	}
	report.passes = append(report.passes, p)
	// A write to a SandboxTemplate can turn its controller against values that it has had all along.
	if u.admission.kind == kube.AgentSandboxTemplate && kube.SandboxRulesOf(u.stored.Get("spec")) != kube.SandboxRulesOf(result.object.Get("spec")) {
		for _, warning := range conflict.ControllerEffects(p.result) {
			report.warn("%s", warning)
		}
	}
	// A write that the templates leave alone is not told again what its author heard at creation.
	if result.object == u.write && !result.isCurrent {
		return
	}
	u.warnOfOverrides(result)
	for _, warning := range p.admission.result.Warnings {
		report.warn("%s", warning)
	}
	p.admission.result = report
	p.report()
}

// warnOfMissingTemplates names the templates that the object has, and that cannot hold against this write.
func (u *updating) warnOfMissingTemplates() {
	a := u.admission
	names, _ := a.namesIn(u.write)
	namedBefore := u.namedBefore()
	for _, item := range u.had.items {
		if slices.Contains(namedBefore, item.name) && !slices.Contains(names, item.name) {
			continue
		}
		if entry := a.lookup(item.name); entry == nil {
			a.result.warn("template %q does not exist any more, so the update passes without it", item.name)
		} else if !entry.Ready() {
			a.result.warn("template %q is not Ready, so the update passes without it: %s", item.name, source.Summarize(entry.Problems))
		} else if slices.Contains(names, item.name) {
			if err := a.checkUsable(item.name, entry); err != nil {
				a.result.warn("the update passes without a template: %v", err)
			}
		}
	}
}

// warnOfOverrides names each field that the write changes and an override changes back, or changes further.
func (u *updating) warnOfOverrides(result updated) {
	// A whole manifest lacks all that overrides have added, and that is nothing to warn of.
	isWholeManifest := u.write.At(appliedPath...) == nil
	follow := update.Follower{}.Follow
	additions := update.AdditionsTo(u.write, result.object, result.pass.shape())
	for _, override := range result.pass.overrideChanges {
		path := override.change.Path
		written, stored := follow(u.write, path), follow(u.stored, path)
		if jsontree.Equal(written, stored) || jsontree.Equal(written, follow(result.object, path)) {
			continue
		}
		// Any manifest that is sent again lacks what overrides have added inside its atomic lists.
		if additions.Has(path) {
			continue
		}
		// The library's overrides only fill a gap, as a merge does, so they undo nothing that was written.
		if written != nil || !isWholeManifest && !override.template.Definition.Builtin {
			u.admission.result.warn("template %q overrides %s, so that part of the update has no effect as written", override.template.Key, path)
		}
	}
}
