package patch

import (
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// inheritedSettings are the fields that a template does not set on a container if its Pod has them.
var inheritedSettings = []string{"runAsUser", "runAsGroup", "runAsNonRoot", "seccompProfile", "appArmorProfile", "seLinuxOptions", "windowsOptions"}

// contestedFields are those of a Pod for which a template gives way to what the author wrote elsewhere.
var contestedFields = strings.Fields(`resources allowPrivilegeEscalation privileged runAsUser runAsNonRoot sysctls procMount
	windowsOptions hostUsers hostPID hostIPC hostNetwork shareProcessNamespace nodeSelector nodeName affinity os dnsPolicy
	hostnameOverride restartPolicy terminationGracePeriodSeconds lifecycle livenessProbe readinessProbe startupProbe`)

// takeDefaults moves the fills that mean the same underneath out of the batches, and returns them.
func (c *converter) takeDefaults(batches []batch) []edit {
	var defaults []edit
	remaining := make([][]edit, len(batches))
	for i, b := range batches {
		for j, e := range b.edits {
			guards := slices.Concat(b.guards, e.guards)
			// An override never finds a field absent that the API server fills in, so there the guards go into the value.
			fitsValue := len(guards) == 0 || isFilledIn(e.path) && e.verb == fill && (e.value.computed != nil || e.value.text() != "") && allOf(guards...).goErr == nil
			if c.OnTop || b.asText || !fitsValue || !isDefault(e) || dependsOnOrder(batches, i, j) {
				if e.verb == fill && isFilledIn(e.path) {
					c.differ("As in Kyverno, the default for %s has no effect, since the API server fills in that field first.", e.path)
				}
				remaining[i] = append(remaining[i], e)
				continue
			}
			e.guards = guards
			defaults = append(defaults, e)
			if isFilledIn(e.path) {
				c.differ("The default for %s now applies. Kyverno never set it, since the API server fills in that field first.", e.path)
			}
			if e.path.shape().InPod() && slices.ContainsFunc(e.path.keys(), func(key string) bool { return slices.Contains(contestedFields, key) }) {
				c.differ("A default that would make a Pod invalid or leave it no node is left out, with a warning.")
			}
		}
	}
	for i := range batches {
		batches[i].edits = remaining[i]
	}
	return defaults
}

func isDefault(e edit) bool {
	keys := e.path.keys()
	isInherited := e.path.innermostItem() > 0 && slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(inheritedSettings, key) })
	// A template would leave this out beside user 0, and so let a Pod run as root that the rule stops.
	stopsRoot := e.path.last().key == "runAsNonRoot" && e.value.text() != "false"
	return e.verb == fill && fitsManifest(e) && !isInherited && !stopsRoot
}

// isFilledIn reports whether the API server gives a field a value before any webhook sees the object.
func isFilledIn(at path) bool {
	return at.shape().FilledIn(nil) != nil || slices.Contains(at.parent().shape().DerivedDefaults(), at.last().key)
}

// dependsOnOrder reports whether an edit must keep its place among the rule's others. What goes
// underneath comes before all overrides, and is computed again from their results.
func dependsOnOrder(batches []batch, ofBatch, at int) bool {
	e := batches[ofBatch].edits[at]
	for i, b := range batches {
		if i <= ofBatch && e.writesAny(allOf(b.guards...).reads) {
			return true
		}
		for j, other := range b.edits {
			if (i != ofBatch || j != at) && (e.collides(other) || e.reads(other) || i <= ofBatch && other.reads(e)) {
				return true
			}
		}
	}
	return false
}

// guardsWithAbsence returns an edit's guards, and for a fill also the guard that the field is absent.
func (c *converter) guardsWithAbsence(e edit) []guard {
	if e.verb != fill {
		return e.guards
	}
	return append(slices.Clone(e.guards), c.absent(e.path))
}

// absent returns the guard that the author did not write a field. The API server gives every Pod a few
// maps and lists before any webhook sees it.
func (c *converter) absent(at path) guard {
	switch at.shape().FieldID() {
	case kube.FieldID{Owner: kube.PodSpecType, Name: "securityContext"}, kube.FieldID{Owner: "core/v1.Container", Name: "resources"}:
		c.differ("The default for %s now applies where it is empty. For Kyverno it is never absent, since the API server fills it in first.", at)
		g := guard(c.lookUp(at).or("{}"))
		g.cel, g.code.Pipeline = "size("+g.cel+") == 0", "empty "+g.code.Pipeline
		return g
	case kube.FieldID{Owner: kube.PodSpecType, Name: "tolerations"}:
		if len(at) > 3 {
			break // A workload's pod template gets none.
		}
		c.differ("The default for %s now applies where a Pod has only the API server's two, which count for Kyverno.", at)
		onlyTheServers, _ := c.everyItem(at, func(item path) (guard, error) { // Plain text gives no error.
			return c.fits(item.field("key"), constantValue(jsontree.NewString("node.kubernetes.io/not-ready | node.kubernetes.io/unreachable")))
		})
		return onlyTheServers
	}
	return c.present(at).not()
}
