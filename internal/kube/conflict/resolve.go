package conflict

import (
	"fmt"
	"math"
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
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

// Options say how to leave out conflicting values. Between the object and a template the template's goes,
// and between two templates the lower one's.
type Options struct {
	Arrival authorship.Arrival
	// Rank is higher for the template that wins.
	Rank func(*jsontree.Origin) int
	// ClaimedVolumes are those that a controller will add, such as a StatefulSet's claims.
	ClaimedVolumes []string
}

type Referee struct {
	Options
	Conflicts []Conflict
}

// Resolve returns a merged object without its conflicts, and the conflicts.
func Resolve(merged *jsontree.Node, shape kube.Shape, options Options) (*jsontree.Node, []Conflict) {
	referee := Referee{Options: options}
	resolved := referee.visit(merged, shape, make(kube.Path, 0, 12))
	if rules := conflictRules[shape.TypeName()]; rules != nil && resolved.IsTouched() {
		resolved = referee.judge(jsontree.NewObject(jsontree.Member{Value: resolved}), "", shape, nil).Get("")
	}
	return resolved, referee.Conflicts
}

// rule looks at one map, j.self, and reports each clash.
type rule func(j *judge)

// conflictRules are by the type that they look at. Within a type, the rules that remove the most
// come first, so that nothing is left out for the sake of something that goes too.
var conflictRules = map[string][]rule{
	kube.PodSpecType:                             podRules,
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

// touchedAt reads only as far down the keys as the merge has been: every parent of a template's
// value is an edit or has an origin.
func touchedAt(node *jsontree.Node, keys []string) bool {
	for _, key := range keys {
		if node = node.Get(key); !node.IsTouched() {
			return false
		}
	}
	return true
}

// visit goes down through what the merge has touched, and judges on the way back up.
func (r *Referee) visit(node *jsontree.Node, shape kube.Shape, path kube.Path) *jsontree.Node {
	if node.IsScalar() || !node.IsTouched() || shape.InPod() {
		return node
	}
	if node.Kind() == jsontree.Array {
		return emptied(node, node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
			return r.visit(item, shape.Item(), append(path, kube.Step{Item: item, Index: i}))
		}))
	}
	r.ClaimedVolumes = append(slices.Clip(r.ClaimedVolumes), kube.ClaimedVolumes(node)...)
	visited := node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if !value.IsTouched() {
			return value
		}
		if kept := r.visit(value, shape.Field(key).Seeing(value), append(path, kube.Step{Key: key})); kept != nil {
			return kept
		}
		return original(node, key)
	})
	annotated := node.At("metadata", "annotations").IsTouched()
	for _, member := range visited.Members() {
		if member.Value.Kind() == jsontree.Object && (annotated || member.Value.IsTouched()) {
			at := shape.Field(member.Key).Seeing(member.Value)
			visited = r.judge(visited, member.Key, at, path)
		}
	}
	if missing := missingRequired(shape, visited); missing != "" && node.IsFromTemplate() {
		r.Conflicts = append(r.Conflicts, Conflict{node.Origin().Template, path.String(), "the object has none to fill in, and alone it lacks " + missing})
		return nil
	}
	return emptied(node, visited)
}

// missingRequired goes by CRDs alone, whose required fields are exactly what is enforced.
func missingRequired(s kube.Shape, node *jsontree.Node) string {
	if s.IsBuiltin() || s.Served() == nil {
		return ""
	}
	for _, name := range s.Served().Required {
		value, at := node.Get(name), s.Field(name)
		if value.IsNull() && at.DefaultIn(node) == nil || value.IsFromTemplate() && at.InPod() && missingRequired(at, value) != "" {
			return name
		}
	}
	return ""
}

// judge runs the rules for one key of holder until none finds anything.
func (r *Referee) judge(holder *jsontree.Node, key string, shape kube.Shape, path kube.Path) *jsontree.Node {
	rules := conflictRules[shape.TypeName()]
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
			j.look(holder, kube.Path{})
			check(j)
			if holder = without(holder, j.losers); holder == nil {
				return nil
			}
			j.look(holder, nil)
		}
	}
	if shape.TypeName() == kube.PodSpecType && shape.Kind() == kube.Pod.Kind && r.Arrival != authorship.Admitted {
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
func without(node *jsontree.Node, paths []kube.Path) *jsontree.Node {
	beneath := map[kube.Step][]kube.Path{}
	for _, path := range paths {
		if len(path) == 0 {
			return nil
		}
		step := kube.Step{Key: path[0].Key, Index: path[0].Index}
		beneath[step] = append(beneath[step], path[1:])
	}
	if len(beneath) == 0 {
		return node
	}
	if node.Kind() == jsontree.Array {
		return emptied(node, node.MapItems(func(i int, item *jsontree.Node) *jsontree.Node { return without(item, beneath[kube.Step{Index: i}]) }))
	}
	return emptied(node, node.MapMembers(func(key string, value *jsontree.Node) *jsontree.Node {
		if kept := without(value, beneath[kube.Step{Key: key}]); kept != nil {
			return kept
		}
		return original(node, key)
	}))
}

func original(parent *jsontree.Node, key string) *jsontree.Node {
	if !parent.IsOwn() {
		return nil
	}
	return parent.Base().Get(key)
}

// emptied drops a map or list that a template made and that has nothing left.
func emptied(before, after *jsontree.Node) *jsontree.Node {
	if after != before && after.Len() == 0 && before.IsFromTemplate() {
		return nil
	}
	return after
}
