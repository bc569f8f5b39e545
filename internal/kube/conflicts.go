package kube

import (
	"fmt"
	"math"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Conflict is a template's value that is left out because the object would be invalid with it.
type Conflict struct {
	Template string
	Path     string
	Reason   string
}

func (c Conflict) String() string {
	return fmt.Sprintf("template %q: %s is left out: %s", c.Template, c.Path, c.Reason)
}

// Referee leaves out conflicting values. Between the object and a template the template's goes,
// and between two templates the lower one's.
type Referee struct {
	Arrival Arrival
	// Rank is higher for the template that wins.
	Rank func(*jsontree.Origin) int
	// Volumes are those that a controller will add, such as a StatefulSet's claims.
	Volumes []string

	Conflicts []Conflict
}

// Resolve returns a merged object without its conflicts, and the conflicts.
func Resolve(merged *jsontree.Node, shape Shape, referee Referee) (*jsontree.Node, []Conflict) {
	resolved := referee.visit(merged, shape, make(Path, 0, 12))
	if rules := conflictRules[shape.typeName()]; rules != nil && touched(resolved) {
		resolved = referee.judge(jsontree.NewObject(jsontree.Member{Value: resolved}), "", shape, nil).Get("")
	}
	return resolved, referee.Conflicts
}

// rule looks at one map, j.self, and reports each clash.
type rule func(j *judge)

// conflictRules are by the type that they look at. Within a type, the rules that remove the most
// come first, so that nothing is left out for the sake of something that goes too.
var conflictRules = map[string][]rule{
	podSpecType:                                  podRules,
	"core/v1.ResourceRequirements":               resourceRules,
	"core/v1.ConfigMap":                          {keysInOne("data", "binaryData")},
	"core/v1.Secret":                             {keysInOne("stringData", "data"), secretHasItsKeys},
	"meta/v1.ObjectMeta":                         metadataRules,
	"apps/v1.DeploymentSpec":                     deploymentRules,
	"apps/v1.DaemonSetSpec":                      daemonSetRules,
	"apps/v1.StatefulSetSpec":                    statefulSetRules,
	"apps/v1.ReplicaSetSpec":                     keeperRules,
	"core/v1.ReplicationControllerSpec":          keeperRules,
	"batch/v1.JobSpec":                           jobRules,
	"core/v1.ServiceSpec":                        serviceRules,
	"networking/v1.IngressSpec":                  ingressRules,
	"autoscaling/v1.HorizontalPodAutoscalerSpec": autoscalerRules,
	"autoscaling/v2.HorizontalPodAutoscalerSpec": autoscalerRules,
}

func touched(node *jsontree.Node) bool { return node.Base() != node || node.Origin() != nil }

// touchedAt reads only as far down the keys as the merge has been: every parent of a template's
// value is an edit or has an origin.
func touchedAt(node *jsontree.Node, keys []string) bool {
	for _, key := range keys {
		if node = node.Get(key); !touched(node) {
			return false
		}
	}
	return true
}

func fromTemplate(node *jsontree.Node) bool { return node.Origin() != nil && !node.Origin().Override }

// visit goes down through what the merge has touched, and judges on the way back up.
func (r *Referee) visit(node *jsontree.Node, shape Shape, path Path) *jsontree.Node {
	if node.Kind() < jsontree.Object || !touched(node) || shape.inPod {
		return node
	}
	if node.Kind() == jsontree.Array {
		return emptied(node, node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			return r.visit(item, shape.Item(), append(path, Step{Item: item, Index: i}))
		}))
	}
	r.Volumes = append(slices.Clip(r.Volumes), ClaimedVolumes(node)...)
	visited := node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if !touched(value) {
			return value
		}
		if kept := r.visit(value, shape.Field(key).Seeing(value), append(path, Step{Key: key})); kept != nil {
			return kept
		}
		return original(node, key)
	})
	annotated := touched(node.At("metadata", "annotations"))
	for _, member := range visited.Members() {
		if member.Value.Kind() == jsontree.Object && (annotated || touched(member.Value)) {
			at := shape.Field(member.Key).Seeing(member.Value)
			visited = r.judge(visited, member.Key, at, path)
		}
	}
	if missing := shape.missingRequired(visited); missing != "" && fromTemplate(node) {
		r.Conflicts = append(r.Conflicts, Conflict{node.Origin().Template, path.String(), "the object has none to fill in, and alone it lacks " + missing})
		return nil
	}
	return emptied(node, visited)
}

// missingRequired goes by CRDs alone, whose required fields are exactly what is enforced.
func (s Shape) missingRequired(node *jsontree.Node) string {
	if s.builtin || s.served == nil {
		return ""
	}
	for _, name := range s.served.Required {
		value, at := node.Get(name), s.Field(name)
		if value.IsNull() && at.DefaultIn(node) == nil || fromTemplate(value) && at.inPod && at.missingRequired(value) != "" {
			return name
		}
	}
	return ""
}

// ClaimedVolumes returns the volumes that a spec's volumeClaimTemplates will give its Pods.
func ClaimedVolumes(spec *jsontree.Node) []string {
	var names []string
	for _, claim := range spec.Get("volumeClaimTemplates").Items() {
		names = append(names, claim.At("metadata", "name").Text())
	}
	return names
}

// judge runs the rules for one key of holder until none finds anything.
func (r *Referee) judge(holder *jsontree.Node, key string, shape Shape, path Path) *jsontree.Node {
	rules := conflictRules[shape.typeName()]
	if len(rules) == 0 {
		return holder
	}
	j := &judge{Referee: r, shape: shape, key: key, path: path}
	for {
		j.look(holder, nil)
		check := j.mostSenior(rules)
		if check == nil {
			break
		}
		for j.found = true; j.found; check(j) {
			j.look(holder, Path{})
			check(j)
			if holder = without(holder, j.losers); holder == nil {
				return nil
			}
			j.look(holder, nil)
		}
	}
	if shape.typeName() == podSpecType && shape.kind == Pod.Kind && r.Arrival != Admitted {
		return keepDerivedPodRequests(holder, key)
	}
	return holder
}

// mostSenior returns the first rule under which a value of the highest rank loses, and sets the
// floor to that rank. Settling from the top means that nothing gives way to a value that goes too.
func (j *judge) mostSenior(rules []rule) (first rule) {
	j.floor = math.MinInt
	highest := math.MinInt
	for _, check := range rules {
		j.found, j.highest = false, math.MinInt
		if check(j); j.found && (first == nil || j.highest > highest) {
			first, highest = check, j.highest
		}
	}
	j.floor = highest
	return first
}

// without takes out the values at these paths, and puts back the defaults that they replaced.
func without(node *jsontree.Node, paths []Path) *jsontree.Node {
	beneath := map[Step][]Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return nil
		}
		step := Step{Key: path[0].Key, Index: path[0].Index}
		beneath[step] = append(beneath[step], path[1:])
	}
	if len(beneath) == 0 {
		return node
	}
	if node.Kind() == jsontree.Array {
		return emptied(node, node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node { return without(item, beneath[Step{Index: i}]) }))
	}
	return emptied(node, node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if kept := without(value, beneath[Step{Key: key}]); kept != nil {
			return kept
		}
		return original(node, key)
	}))
}

func original(parent *jsontree.Node, key string) *jsontree.Node {
	if parent.Origin() != nil {
		return nil
	}
	return parent.Base().Get(key)
}

// emptied drops a map or list that a template made and that has nothing left.
func emptied(before, after *jsontree.Node) *jsontree.Node {
	if after != before && after.Len() == 0 && fromTemplate(before) {
		return nil
	}
	return after
}
