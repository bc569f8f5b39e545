package mutate

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube/conflict"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
)

// DebugSubresource is the subresource of a Pod through which kubectl debug adds a container.
const DebugSubresource = "ephemeralcontainers"

var debugContainersPath = []string{"spec", "ephemeralContainers"}

// admitDebugContainers gives the ephemeral containers that a write adds what the Pod's templates say
// about such containers. Nothing else of the Pod can change here, the earlier ones included.
func (u *updating) admitDebugContainers() *jsontree.Node {
	all := u.write.At(debugContainersPath...)
	shape := u.admission.shape.Field("spec").Field("ephemeralContainers")
	inStored := shape.Pair(all, u.stored.At(debugContainersPath...))
	added := all.MapItems(func(i int, container *jsontree.Node) *jsontree.Node {
		if inStored[i] != nil {
			return nil
		}
		return container
	})
	if added.Len() == 0 {
		return u.write
	}

	u.warnOfMissingTemplates()
	p, err := u.passOverDebugContainers(added)
	if err != nil && u.mayIncludeTenants() {
		// As in runAfterFailure, a BaseTemplate that fails must not switch the cluster's overrides off.
		cause := err
		u.withoutTenants = true
		if p, err = u.passOverDebugContainers(added); err == nil {
			u.admission.result.warn("the debug container is added without the Pod's BaseTemplates: %v", cause)
		}
	}
	if err != nil {
		// Debugging is most needed when something is broken, so it is never refused.
		u.admission.result.warn("the debug container is added without the Pod's templates: %v", err)
		return u.write
	}
	p.fitDebugContainers()
	a := p.admission
	a.result = u.admission.result
	a.result.passes = append(a.result.passes, p)
	p.report()

	inResult := shape.Pair(all, p.result.At(debugContainersPath...))
	return u.write.WithAt(debugContainersPath, all.MapItems(func(i int, container *jsontree.Node) *jsontree.Node {
		if inStored[i] != nil || inResult[i] == nil {
			return container
		}
		return inResult[i]
	}))
}

// passOverDebugContainers makes a pass over the Pod with only these ephemeral containers.
func (u *updating) passOverDebugContainers(added *jsontree.Node) (*pass, error) {
	a := u.admissionOf(u.write.WithAt(debugContainersPath, added).AsArrived(), u.admission.arrival, u.takesPart)
	a.onlyDebugContainers = true
	// The Pod's policies were chosen when it was created, by its author and not by whoever debugs it.
	a.preselected = slices.DeleteFunc(u.hadPolicies(), func(policy *catalog.Entry) bool {
		return !u.takesPart(policy, false) || slices.Contains(a.namedBefore, policy.Key.Name) || !a.isInReachOf(policy)
	})
	return a.settle()
}

// isInReachOf reports whether the object meets all of a policy's match but its conditions, which can
// depend on who asks. Anyone can create a Pod that lists a policy as applied, so that alone is no proof.
func (a *admission) isInReachOf(policy *catalog.Entry) bool {
	if !a.policiesApply() || !a.isSelectedByName(policy) || !policy.Match.Objects.Matches(labelsOf(a.object)) {
		return false
	}
	if !policy.Match.Namespaces.Empty() {
		if namespaceLabels, err := a.namespaceLabels(); err != nil || !policy.Match.Namespaces.Matches(namespaceLabels) {
			return false
		}
	}
	if !policy.Key.IsTenant() {
		return true
	}
	unmet, err := a.unmetUsableIn(policy, policy.Template)
	return err == nil && unmet == nil
}

// fitDebugContainers keeps only the debug containers of the result, and holds them against the stored
// Pod. The pass has judged them beside what overrides did to the rest of it, which will not be stored.
//
// Here an override's value can be left out too, such as a mount of a volume that an older Pod lacks.
// The securityContext is the exception: what an override says there must hold, or the write must fail.
func (p *pass) fitDebugContainers() {
	containers := p.result.At(debugContainersPath...)
	if p.result = p.object.WithAt(debugContainersPath, containers); p.result == p.object {
		return
	}
	yielding := containers.MapItems(func(_ int, container *jsontree.Node) *jsontree.Node {
		return container.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
			if key == "securityContext" {
				return value
			}
			return overridesAsTemplates(value)
		})
	})
	resolved, conflicts := conflict.Resolve(p.object.WithAt(debugContainersPath, yielding), p.shape(), p.conflictOptions())
	for _, leftOut := range conflicts {
		p.result = resolved
		if !slices.Contains(p.conflicts, leftOut) {
			p.conflicts, p.warnings = append(p.conflicts, leftOut), append(p.warnings, leftOut.String())
		}
	}
}

// overridesAsTemplates marks the values that overrides wrote as merged ones, which can lose a conflict.
func overridesAsTemplates(node *jsontree.Node) *jsontree.Node {
	if origin := node.Origin(); origin != nil && origin.Override {
		merged := *origin
		merged.Override = false
		return jsontree.Stamp(node, func([]string) *jsontree.Origin { return &merged })
	}
	node = node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node { return overridesAsTemplates(item) })
	return node.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node { return overridesAsTemplates(value) })
}

// cutToDebugContainers leaves out all else, so that a debug container cannot come to depend on a
// volume that the stored Pod will never get.
func cutToDebugContainers(partials []merge.Partial) []merge.Partial {
	cut := slices.Clone(partials)
	for i, partial := range cut {
		cut[i].Root = jsontree.NewObject().WithAt(debugContainersPath, partial.Root.At(debugContainersPath...))
	}
	return cut
}
