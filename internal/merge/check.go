package merge

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Check finds the list items of a partial object that the merge could not place, up to [schema.MaxProblems].
func Check(root *jsontree.Node, shape kube.Shape) []schema.Problem {
	var c checker
	c.value(root, shape, nil, false)
	return c.problems
}

type checker struct{ problems []schema.Problem }

func (c *checker) report(path []string, format string, args ...any) {
	if len(c.problems) < schema.MaxProblems {
		c.problems = append(c.problems, schema.Problem{Path: slices.Clone(path), Message: fmt.Sprintf(format, args...)})
	}
}

// value checks the lists in node. whole is set inside an item that is copied as it stands, where a
// "*" would be stored.
func (c *checker) value(node *jsontree.Node, shape kube.Shape, path []string, whole bool) {
	shape = shape.Seeing(node)
	for _, member := range node.Members() {
		c.value(member.Value, shape.Field(member.Key), append(path, member.Key), whole)
	}
	if node.Kind() != jsontree.Array {
		return
	}
	rule := shape.List()
	seen := map[string]bool{}
	for i, item := range node.Items() {
		at := append(path, strconv.Itoa(i))
		key := rule.KeyOf(item)
		if item.Kind() == jsontree.Object {
			c.item(item, rule, at, whole, seen[key])
		}
		seen[key] = true
		c.value(item, shape.Item(), at, whole || rule.Join != kube.ByField)
	}
}

// item checks that the merge can tell where a map in a list belongs.
func (c *checker) item(item *jsontree.Node, rule kube.ListRule, at []string, whole, repeated bool) {
	switch {
	case rule.IsStar(item) && rule.Join != kube.ByField:
		c.report(at, `"*" cannot fill in this list, whose items are taken whole: use an override with * in its path`)
	case len(rule.Keys) == 0 && meantAsStar(item):
		c.report(at, `"*" would be stored as a name, because this list has no key: give it one with listKeys`)
	case rule.IsStar(item) && whole:
		c.report(at, `"*" is inside a list that is taken whole: give that list a key with listKeys`)
	case len(rule.Keys) > 0 && !rule.KeyOptional && rule.Keys[0].Default == "" && rule.Keys[0].In(item) == nil:
		c.report(at, "has no %s, which tells the list's items apart: give it one", rule.Keys[0].Field)
	case rule.Join == kube.ByField && repeated:
		c.report(at, "repeats the %s of an earlier item: join the two", rule.Keys[0].Field)
	}
}

// meantAsStar reports whether an item was probably written to fill in every item. It spares real
// wildcards, which come in flat items such as {name: "*", server: "*"}.
func meantAsStar(item *jsontree.Node) bool {
	starred, nested := item.At("metadata", "name").Text() == kube.Star, false
	for _, member := range item.Members() {
		starred = starred || member.Value.Text() == kube.Star && strings.HasSuffix(strings.ToLower(member.Key), "name")
		nested = nested || member.Value.Kind() == jsontree.Object || member.Key == "env" || member.Key == "image"
	}
	return starred && nested
}
