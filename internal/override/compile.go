package override

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/internal/suggest"
)

// Compiler checks a template's overrides and keeps the ones for this cluster.
type Compiler struct {
	ClusterName   string
	ClusterLabels labels.Set
	// Shape is the root of the target.
	Shape kube.Shape
	// Expressions is nil unless values are computed.
	Expressions *compute.Compiler
	// Manifests holds the compiled template and templateText of the entries that have one, by position.
	Manifests map[int]*Manifest
	// SkipContainers are the containers that * skips.
	SkipContainers []string
	// Reserved are the annotations that steer Undercoat, which a second pass would read.
	Reserved []string
	// Origin locates a path that starts at the list of overrides.
	Origin func(path ...string) *jsontree.Origin
	// Object is the root of the target in all of its versions, against which computed values are checked.
	Object schema.Position
	// ForTenant says that the template is a BaseTemplate, whose where expressions are metered.
	ForTenant bool
	// Audit says that the template changes no object.
	Audit bool
	// Warn, which may be nil, is told of the mistakes that leave the template Ready.
	Warn func(schema.Problem)

	problems []schema.Problem
}

// longestShownPath bounds what messages repeat of a path. Each problem in the value has a copy.
const longestShownPath = 512

// identity is what makes an object the one that was asked for.
var identity = [][]string{
	{"kind"}, {"apiVersion"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "generateName"},
	{"metadata", "uid"}, {"status"},
}

// Compile checks every entry, those for other clusters too. The problems' paths start at the list.
func (c Compiler) Compile(overrides []v1alpha1.Override) ([]Entry, []schema.Problem) {
	var entries []Entry
	var appends []writtenAppend
	clusters, trial := map[string]bool{}, newTrial(c.Shape)
	for i, written := range overrides {
		at := strconv.Itoa(i)
		if written.ClusterName != "" && clusters[written.ClusterName] {
			c.report([]string{at, "clusterName"}, "%q has an entry already: join the two patches", written.ClusterName)
		}
		clusters[written.ClusterName] = true
		inThisCluster := c.inThisCluster(at, written)
		entry, itsAppends := c.entry(at, written.Patch, c.reachOf(written, inThisCluster))
		entry.manifest = c.Manifests[i]
		entry.where = c.entryWhere(at, written.Where)
		if inThisCluster {
			entries, appends = append(entries, entry), append(appends, itsAppends...)
		} else {
			c.checkAppendsSettle(trial, []Entry{entry}, itsAppends)
		}
	}
	c.checkAppendsSettle(trial, entries, appends)
	return entries, c.problems
}

func (c *Compiler) report(path []string, format string, args ...any) {
	c.problems = append(c.problems, schema.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
}

func (c *Compiler) inThisCluster(at string, written v1alpha1.Override) bool {
	if written.ClusterSelector != nil {
		selector, err := kube.CompileSelector(written.ClusterSelector)
		if err != nil {
			c.report([]string{at, "clusterSelector"}, "%v", err)
		}
		if err != nil || !selector.Matches(c.ClusterLabels) {
			return false
		}
	}
	return written.ClusterName == "" || written.ClusterName == c.ClusterName
}

func (c *Compiler) reachOf(written v1alpha1.Override, inThisCluster bool) reach {
	switch {
	case !inThisCluster || c.Audit:
		return noObject
	case written.Where != "", slices.ContainsFunc(written.Patch, func(op v1alpha1.Operation) bool { return op.Op == test }):
		return someObjects
	}
	return everyObject
}

// entry compiles one entry, and also returns its appends.
func (c *Compiler) entry(at string, patch []v1alpha1.Operation, reach reach) (Entry, []writtenAppend) {
	var appends []writtenAppend
	entry := Entry{skipContainers: c.SkipContainers}
	// Operations with different where expressions may well share a path.
	type place struct{ path, where string }
	written := map[place]bool{}
	for i, op := range patch {
		if len(c.problems) >= schema.MaxProblems {
			break
		}
		here := []string{at, "patch", strconv.Itoa(i)}
		compiled, ok := c.operation(here, op)
		if !ok {
			continue
		}
		if compiled.verb != test && compiled.path[len(compiled.path)-1].pick != theEnd {
			if written[place{op.Path, op.Where}] {
				c.report(append(here, "path"), "%s is written twice in this entry: keep one", op.Path)
			}
			written[place{op.Path, op.Where}] = true
		}
		c.addWhere(&compiled, at, i, op.Where)
		c.checkMistakes(here, compiled, compute.IsExpression(op.Path), reach)
		if compiled.inserts() {
			appends = append(appends, writtenAppend{here, compiled})
		}
		entry.ops = append(entry.ops, compiled)
	}
	return entry, appends
}

func (c *Compiler) operation(at []string, op v1alpha1.Operation) (operation, bool) {
	before := len(c.problems)
	in := func(field ...string) []string { return slices.Concat(at, field) }
	compiled := operation{verb: cmp.Or(op.Op, replace), text: excerpt.Of(op.Path, longestShownPath), origin: c.Origin(at...)}
	switch compiled.verb {
	case add, replace, remove, test:
		if op.From != "" {
			c.report(in("from"), "%s takes no from: delete it", compiled.verb)
		}
	case "move", "copy":
		c.report(in("op"), "%s at %s is refused, because a second pass would repeat it: set the value with replace", op.Op, op.Path)
	default:
		c.report(in("op"), "%q at %s is no operation: use replace, add, remove or test", op.Op, op.Path)
	}

	var err error
	var target kube.Shape
	if compiled.path, err = parsePath(op.Path); err == nil {
		target, err = c.follow(compiled)
	}
	if err != nil {
		c.report(in("path"), "%s %s", cmp.Or(op.Path, `""`), explainPath(op.Path, err))
	}

	if compiled.verb == remove && len(op.Value) > 0 {
		c.report(in("value"), "remove at %s takes no value: to remove one item, end the path with [=value] or [key=value]", op.Path)
	}
	// A value can be checked only against a sound operation and path.
	if compiled.verb != remove && len(c.problems) == before {
		compiled.value, compiled.computed = c.value(in("value"), op.Value, compiled, target)
	}
	return compiled, len(c.problems) == before
}

// value compiles the value of an operation whose path leads to target. The second result is nil
// unless the value holds expressions.
func (c *Compiler) value(at []string, written []byte, op operation, target kube.Shape) (*jsontree.Node, *compute.Partial) {
	if len(written) == 0 {
		c.report(at, "%s at %s needs a value; to delete a field, use op: remove", op.verb, op.text)
		return nil, nil
	}
	parsed, err := jsontree.Parse(written)
	if err != nil {
		c.report(at, "%v", err)
		return nil, nil
	}
	value := jsontree.Stamp(target.Normalize(parsed), func([]string) *jsontree.Origin { return op.origin })
	last := op.path[len(op.path)-1]
	if last.listOnly() && op.verb != test && (parsed.IsNull() || parsed.Get("name").Text() == kube.Star) {
		c.report(at, `for %s: is no item: give a whole one, or put * in the path to reach every item`, op.text)
	}
	var computed *compute.Partial
	var problems []schema.Problem
	var skip func(*jsontree.Node) bool
	if c.Expressions != nil {
		name := "override of " + op.text
		computed, problems = c.Expressions.CompilePartial(value, target, func([]string) string { return name })
		skip = compute.IsComputed
	}
	for _, problem := range append(problems, target.Check(value, skip)...) {
		problem.Path, problem.Message = slices.Concat(at, problem.Path), "for "+op.text+": "+problem.Message
		c.problems = append(c.problems, problem)
	}
	return value, computed
}

// follow walks the path through the target's schema, as far as that says anything.
func (c *Compiler) follow(op operation) (kube.Shape, error) {
	shape := c.Shape
	for _, keys := range identity {
		shared := min(len(keys), len(op.path))
		if slices.EqualFunc(op.path[:shared], keys[:shared], func(t token, key string) bool { return t.key == key }) {
			return shape, fmt.Errorf("reaches /%s, which no override may touch: name a field beside it", strings.Join(keys, "/"))
		}
	}
	if len(op.path) == 3 && op.verb != test && op.path[0].key == "metadata" && op.path[1].key == "annotations" &&
		slices.Contains(c.Reserved, op.path[2].key) {
		return shape, errors.New(steersUndercoat + ": delete the operation")
	}
	for i, t := range op.path {
		last := i == len(op.path)-1
		s := shape.Schema()
		known := s != nil && s.Type != schema.Any
		if last && op.verb == remove && t.pick == byPosition && (!known || s.Type == schema.Array) {
			return shape, errors.New("removes by position, so a second pass would remove another item: use [key=value] or [=value]")
		}
		var err error
		switch {
		case !known && t.listOnly():
			shape = shape.Item()
		case !known:
			shape = shape.Field(t.key)
		case s.Type == schema.Array:
			shape, err = shape.Item(), checkItemToken(s.Item(), t, last && (op.verb == add || op.verb == replace))
		default:
			shape, err = shape.Field(t.key), checkKeyToken(s, t)
		}
		if err != nil {
			return shape, err
		}
	}
	return shape, nil
}

func checkItemToken(item *schema.Schema, t token, appends bool) error {
	switch {
	case t.pick == notAnItem:
		return fmt.Errorf("has %q where a list is: pick its items with a position, *, [key=value] or -", t.key)
	case t.pick == theEnd && !appends:
		return errors.New("has a - that appends nothing: it goes last, with op: add")
	case t.pick != byValue || item == nil || item.Type == schema.Any:
		return nil
	case t.field == "" && item.Type == schema.Object:
		return fmt.Errorf("compares whole maps with %s: name a key, as in [name=%s]", t.key, t.value)
	case t.field != "":
		if _, exists := kube.KeySchema(item, t.field); !exists {
			return checkKeyToken(item, token{key: t.field})
		}
	}
	return nil
}

func checkKeyToken(s *schema.Schema, t token) error {
	switch {
	case s.Type != schema.Object:
		return fmt.Errorf("goes on to %q inside a single value: end the path before it", t.key)
	case t.listOnly() && !s.Open:
		return fmt.Errorf("has %s where a map is: it works only in a list, so name a key", t.key)
	case s.Open || s.Child(t.key) != nil:
		return nil
	}
	fix := "see kubectl explain for the fields"
	if near := suggest.Nearest(t.key, slices.Sorted(maps.Keys(s.Fields))); len(near) > 0 {
		fix = "did you mean " + strings.Join(near, " or ") + "?"
	}
	return fmt.Errorf("has the unknown field %q: %s", t.key, fix)
}
