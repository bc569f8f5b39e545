package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/compile"
)

// A cluster's layer in Audit mode leaves the policy beneath it in force. In Apply mode it would take that
// policy's place, so a trial of the layer goes without the policy, whether or not the layer matches.

// auditedEntries returns the entries that get a trial, one for each template. Those in unmatched are
// among them only because a policy beneath them applies.
func (p *pass) auditedEntries() (entries, unmatched []*catalog.Entry) {
	var layers []*catalog.Entry
	for _, placed := range p.inForce() {
		if entry := placed.entry; entry.Audits() && (entry.Beneath == nil || !hasTemplateOf(layers, entry)) {
			entries = append(entries, entry)
			if entry.Beneath != nil {
				layers = append(layers, entry)
			}
		}
	}
	// An update selects only some policies, so there a layer that is missing may well match.
	if p.admission.counts != nil {
		return entries, nil
	}
	for _, policy := range p.matched {
		if policy.Key.IsTenant() || !policy.Changes() {
			continue
		}
		for layer := p.admission.topLayerOf(policy); layer != nil && layer.Template != policy.Template; layer = layer.Beneath.For(p.admission.kind) {
			if layer.Ready() && layer.Template.Audit && !hasTemplateOf(layers, layer) && !p.hasFailedToMatch(layer) {
				unmatched = append(unmatched, layer)
			}
		}
	}
	return append(entries, unmatched...), unmatched
}

// topLayerOf returns the highest of the cluster's templates that have a policy's name.
func (a *admission) topLayerOf(policy *catalog.Entry) *catalog.Entry {
	return a.catalog.Lookup("", policy.Key.Name).For(a.kind)
}

// hasFailedToMatch reports whether an error, which has been warned of, leaves open if the layer matches.
func (p *pass) hasFailedToMatch(layer *catalog.Entry) bool {
	return slices.ContainsFunc(p.rejected, func(r rejection) bool { return r.policy.Template == layer.Template && r.reason == conditionFailed })
}

func hasTemplateOf(entries []*catalog.Entry, entry *catalog.Entry) bool {
	return slices.ContainsFunc(entries, func(other *catalog.Entry) bool { return other.Template == entry.Template })
}

// isBeneathTriedLayer reports whether this pass is a trial of a layer that takes the policy's place.
func (p *pass) isBeneathTriedLayer(policy *catalog.Entry) bool {
	if len(p.auditing) == 0 || policy.Key.IsTenant() {
		return false
	}
	// Few policies have a layer above them, and only those pay for the search.
	if top := p.admission.topLayerOf(policy); top == nil || top.Template == policy.Template {
		return false
	}
	for layer := range p.auditing {
		if layer.Key != policy.Key {
			continue
		}
		for lower := layer.Beneath; lower != nil; lower = lower.Beneath {
			if lower.For(p.admission.kind).Template == policy.Template {
				return true
			}
		}
	}
	return false
}

func (a *admission) namedEntriesOf(template *compile.Template) []*catalog.Entry {
	var entries []*catalog.Entry
	for _, named := range a.named {
		if named.entry.Template == template {
			entries = append(entries, named.entry)
		}
	}
	return entries
}
