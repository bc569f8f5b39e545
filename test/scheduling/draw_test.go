package scheduling

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	arch, betaArch, pool, cores = corev1.LabelArchStable, "beta.kubernetes.io/arch", "pool", "cores"
	absent                      = "none"
)

// nodeLabels holds the values that nodes have. There is a node for every combination, and NotIn never
// names the last value of a label. So if no node fits a Pod, none could.
var nodeLabels = map[string][]string{
	arch:  {"amd64", "arm64", "s390x"},
	pool:  {"a", "b", absent, "c"},
	cores: {"2", "4", "8", absent},
}

func allNodes() (nodes []*corev1.Node) {
	for _, a := range nodeLabels[arch] {
		for _, p := range nodeLabels[pool] {
			for _, c := range nodeLabels[cores] {
				labels := map[string]string{arch: a, betaArch: a, pool: p, cores: c}
				maps.DeleteFunc(labels, func(_, value string) bool { return value == absent })
				nodes = append(nodes, &corev1.Node{
					ObjectMeta: metav1.ObjectMeta{Name: strings.Join([]string{a, p, c}, "-"), Labels: labels},
					Status:     corev1.NodeStatus{Capacity: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("100000")}},
				})
			}
		}
	}
	return nodes
}

// placement is what a Pod or a template asks of a node.
type placement struct {
	Selector map[string]string         `json:"selector,omitempty"`
	Terms    []corev1.NodeSelectorTerm `json:"terms,omitempty"`
}

func (p placement) spec() corev1.PodSpec {
	spec := corev1.PodSpec{NodeSelector: p.Selector, Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}}}
	if p.Terms != nil {
		spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: p.Terms}
	}
	return spec
}

// over is a plain merge, with no rule for contradictions.
func (p placement) over(lower placement) placement {
	merged := placement{Selector: map[string]string{}, Terms: p.Terms}
	maps.Copy(merged.Selector, lower.Selector)
	maps.Copy(merged.Selector, p.Selector)
	if p.Terms == nil {
		merged.Terms = lower.Terms
	}
	return merged
}

// and returns the placement that asks for all that both do.
func (p placement) and(other placement) placement {
	var both placement
	for _, a := range p.asTerms() {
		for _, b := range other.asTerms() {
			both.Terms = append(both.Terms, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(a.MatchExpressions, b.MatchExpressions),
				MatchFields:      slices.Concat(a.MatchFields, b.MatchFields),
			})
		}
	}
	return both
}

func (p placement) asTerms() []corev1.NodeSelectorTerm {
	terms := slices.Clone(p.Terms)
	if terms == nil {
		terms = make([]corev1.NodeSelectorTerm, 1)
	}
	for i := range terms {
		for key, value := range p.Selector {
			terms[i].MatchExpressions = append(slices.Clip(terms[i].MatchExpressions), expression(key, "In", value))
		}
	}
	return terms
}

func expression(key string, operator corev1.NodeSelectorOperator, values ...string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: key, Operator: operator, Values: values}
}

// expressions holds what a term may ask, by topic. Those with In and one value also make selectors.
var expressions = [][]corev1.NodeSelectorRequirement{
	{
		expression(arch, "In", "amd64"), expression(arch, "In", "arm64"), expression(betaArch, "In", "arm64"),
		expression(arch, "In", "arm64", "s390x"), expression(arch, "NotIn", "amd64"), expression(betaArch, "NotIn", "amd64", "arm64"),
	},
	{
		expression(pool, "In", "a"), expression(pool, "In", "b"), expression(pool, "In", "b", "c"), expression(pool, "NotIn", "a"),
		expression(pool, "NotIn", "a", "b"), expression(pool, "Exists"), expression(pool, "DoesNotExist"),
	},
	{
		expression(cores, "In", "2"), expression(cores, "In", "4"), expression(cores, "In", "8"), expression(cores, "DoesNotExist"),
		expression(cores, "Gt", "2"), expression(cores, "Gt", "4"), expression(cores, "Lt", "3"), expression(cores, "Lt", "5"),
	},
}

// generator draws mostly from one topic, so that what it makes collides.
type generator struct {
	*rand.Rand
	topic int
}

func (g generator) expression() corev1.NodeSelectorRequirement {
	from := expressions[g.topic]
	if g.IntN(5) == 0 {
		from = expressions[g.IntN(len(expressions))]
	}
	return from[g.IntN(len(from))]
}

func (g generator) selector() map[string]string {
	for {
		if e := g.expression(); e.Operator == "In" && len(e.Values) == 1 {
			return map[string]string{e.Key: e.Values[0]}
		}
	}
}

func (g generator) terms() []corev1.NodeSelectorTerm {
	terms := make([]corev1.NodeSelectorTerm, 1+g.IntN(2))
	for i := range terms {
		for range 1 + g.IntN(2) {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, g.expression())
		}
	}
	return terms
}

// template draws one value, which is either left out or not.
func (g generator) template() placement {
	if g.IntN(2) == 0 {
		return placement{Selector: g.selector()}
	}
	return placement{Terms: g.terms()}
}

func (g generator) author() placement {
	switch g.IntN(8) {
	case 0: // This is how a DaemonSet's controller binds a Pod.
		nodes := allNodes()
		name := expression(metav1.ObjectNameField, "In", nodes[g.IntN(len(nodes))].Name)
		return placement{Terms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{name}}}}
	case 1:
		return placement{Selector: g.selector(), Terms: g.terms()}
	}
	return g.template()
}

// preferences puts all nodes in a random order with no ties, so that the scheduler's choice shows
// whether the best node is still allowed.
func (g generator) preferences() (preferred []corev1.PreferredSchedulingTerm) {
	step := 1
	for _, key := range []string{cores, pool, arch} {
		for i, rank := range g.Perm(len(nodeLabels[key])) {
			wish := expression(key, "In", nodeLabels[key][i])
			if wish.Values[0] == absent {
				wish = expression(key, "DoesNotExist")
			}
			preferred = append(preferred, corev1.PreferredSchedulingTerm{
				Weight:     int32(1 + rank*step),
				Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{wish}},
			})
		}
		step *= len(nodeLabels[key])
	}
	return preferred
}
