package schema

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/suggest"
)

const (
	// wildcard stands for every item of a keyed list.
	wildcard = "*"
	// maxAdvised bounds the search for near names. Nobody reads further.
	maxAdvised = 100
	// maxListedFields is how many fields a message lists when none is near.
	maxListedFields = 8
	// maxQuoted is the longest text that a message repeats.
	maxQuoted = 64
)

// MaxProblems is where a check of a value stops. Each problem has its own copy of its path, so all of
// those in a large or deep value could take a thousand times the memory of the value itself.
const MaxProblems = 200

// Problem is one thing wrong with a value.
type Problem struct {
	// Path has the keys and decimal indexes from the checked value.
	Path    []string
	Message string
	Cause   Cause
}

// Cause tells apart the problems that callers treat specially. It is zero for any other.
type Cause uint8

// The causes.
const (
	// InvalidText is a label, or a key of labels or annotations, whose text the API server refuses.
	InvalidText Cause = iota + 1
	// NeedsQuotes is a number or a boolean where a string belongs.
	NeedsQuotes
	// NeedsNoQuotes is a string that would fit as a number or a boolean.
	NeedsNoQuotes
)

// CheckOptions adjusts Check. Either field may be nil.
type CheckOptions struct {
	// Skip picks the scalars to pass over, such as those computed later.
	Skip func(*jsontree.Node) bool
	// FreeForm is asked about each map of which the schema says nothing. It may
	// return a schema to check it by.
	FreeForm func(*jsontree.Node) *Schema
}

// Check returns the problems of a partial value in the order written, up to MaxProblems.
// Required fields may be missing, null is allowed anywhere, and "*" as any string or
// list key. A nil schema allows anything.
func (s *Schema) Check(value *jsontree.Node, opts CheckOptions) []Problem {
	c := checker{options: opts}
	c.check(s, value, nil)
	return c.problems
}

type checker struct {
	options  CheckOptions
	path     []string
	problems []Problem
}

func (c *checker) report(message string) {
	if len(c.problems) < MaxProblems {
		c.problems = append(c.problems, Problem{Path: slices.Clone(c.path), Message: message})
	}
}

// check takes the list's keys when the value is an item of a keyed list.
func (c *checker) check(s *Schema, value *jsontree.Node, listKeys []string) {
	switch {
	case value.IsNull() || len(c.problems) >= MaxProblems:
	case isScalar(value) && c.options.Skip != nil && c.options.Skip(value):
	case s != nil && !s.fits(value):
		message, cause := s.mismatch(value)
		c.problems = append(c.problems, Problem{Path: slices.Clone(c.path), Message: message, Cause: cause})
	case value.Kind() == jsontree.Object:
		c.checkMap(s, value, listKeys)
	case value.Kind() == jsontree.Array:
		c.checkList(s, value)
	case s != nil:
		c.checkScalar(s, value)
	}
}

func (c *checker) checkMap(s *Schema, value *jsontree.Node, listKeys []string) {
	if s.isFreeForm() {
		if c.options.FreeForm == nil {
			return
		}
		s = c.options.FreeForm(value)
	}
	for _, member := range value.Members() {
		c.path = append(c.path, member.Key)
		switch child := s.Child(member.Key); {
		case child == nil && !s.isFreeForm() && !s.Open:
			c.report(c.unknownField(s, member.Key))
		case member.Value.Text() == wildcard && slices.Contains(listKeys, member.Key):
		default:
			c.check(child, member.Value, nil)
		}
		c.path = c.path[:len(c.path)-1]
	}
}

func (c *checker) checkList(s *Schema, value *jsontree.Node) {
	var listKeys []string
	if s != nil {
		listKeys = s.ListKeys
	}
	for i, item := range value.Items() {
		c.path = append(c.path, strconv.Itoa(i))
		c.check(s.Item(), item, listKeys)
		c.path = c.path[:len(c.path)-1]
	}
}

func (c *checker) checkScalar(s *Schema, value *jsontree.Node) {
	if value.Text() == wildcard && s.Type != Quantity {
		return
	}
	problem := s.scalarProblem(value)
	if problem == "" {
		return
	}
	// Other strings, such as a Secret's data, are never repeated.
	if (len(s.Enum) > 0 || s.Type == Quantity) && len(value.Text()) <= maxQuoted {
		problem = fmt.Sprintf("is %s, but %s", value, problem)
	}
	c.report(problem)
}

func (s *Schema) isFreeForm() bool {
	return s == nil || s.Type == Any || s.Open && len(s.Fields) == 0 && s.Values == nil
}

func (c *checker) unknownField(s *Schema, key string) string {
	message := "unknown field"
	if len(key) <= maxQuoted {
		message += " " + strconv.Quote(key)
	}
	if len(c.problems) >= maxAdvised {
		return message
	}
	fields := slices.Sorted(maps.Keys(s.Fields))
	if near := suggest.Nearest(key, fields); len(near) > 0 {
		return message + "; did you mean " + strings.Join(near, " or ") + "?"
	}
	for _, field := range fields {
		child := s.Fields[field]
		if child.Type == Array {
			child = child.Items
		}
		if child != nil && child.Fields[key] != nil && field != "status" {
			return message + "; did you mean to put it under " + field + "?"
		}
	}
	if len(fields) > 0 && len(fields) <= maxListedFields {
		return message + "; the fields here are " + strings.Join(fields, ", ")
	}
	return message + "; remove it, or check its indentation"
}

// mismatch describes a value of the wrong JSON type, with the fix where there is a plain one.
func (s *Schema) mismatch(value *jsontree.Node) (string, Cause) {
	found := map[jsontree.Kind]string{
		jsontree.Bool: "a boolean", jsontree.Number: "a number", jsontree.String: "a string",
		jsontree.Object: "a map", jsontree.Array: "a list",
	}[value.Kind()]
	message := fmt.Sprintf("must be %s, not %s", s.Type, found)
	switch {
	case isScalar(value) && (s.Type == String || s.Type == IntOrString):
		return message + "; quote it", NeedsQuotes
	case value.Kind() == jsontree.String && s.fits(plainValue(value.Text())):
		return message + "; remove the quotes", NeedsNoQuotes
	case s.Type == Array && s.Items != nil && s.Items.fits(value):
		return message + `; start each item with "- "`, 0
	}
	return message, 0
}
