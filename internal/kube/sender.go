package kube

import (
	"math"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Sender is [AsSent] for many versions of one object. It works only on the parts that are new in each.
// It belongs to one goroutine. Nil remembers nothing.
type Sender struct {
	// Room is how many more maps and lists it may work on. Once that is below zero, its results are
	// incomplete, and so is what it remembers.
	Room int

	known map[sentPart]*jsontree.Node
	// latest holds the last version of each list, by the list that it is an edit of.
	latest map[sentPart]sentList
}

// sentList is the items of a list before and after a step.
type sentList struct{ before, after []*jsontree.Node }

// sendFunc does one step of AsSent for a value.
type sendFunc func(*Sender, *jsontree.Node, Shape) *jsontree.Node

// sentPart is one step of AsSent for one map or list. A template can put one value at places of different types.
type sentPart struct {
	step   sendStep
	node   *jsontree.Node
	schema *schema.Schema
}

type sendStep uint8

const (
	reencoding sendStep = iota
	defaulting
)

// NewSender returns a Sender for one object.
func NewSender() *Sender {
	return &Sender{Room: math.MaxInt, known: map[sentPart]*jsontree.Node{}, latest: map[sentPart]sentList{}}
}

// once returns what a step makes of a value, and does the work only if that is not yet known.
func (s *Sender) once(step sendStep, node *jsontree.Node, shape Shape, work sendFunc) *jsontree.Node {
	if s == nil || node.IsScalar() || shape.served == nil {
		return work(s, node, shape)
	}
	isMapOfText := shape.served.Values != nil && shape.served.Values.Type == schema.String && len(shape.served.Fields) == 0
	if isMapOfText {
		return node // Labels and their like have no defaults, and can be many.
	}
	part := sentPart{step: step, node: node, schema: shape.served}
	result, isKnown := s.known[part]
	if !isKnown {
		if s.Room--; s.Room < 0 {
			return node
		}
		result = work(s, node, shape)
		s.known[part] = result
	}
	return result
}

// eachItem does a step for the items of a list. A thousand policies may each append one, so the items
// that the last version had at the same position are not even looked up.
func (s *Sender) eachItem(step sendStep, list *jsontree.Node, shape Shape, work sendFunc) *jsontree.Node {
	part, itemShape := sentPart{step: step, node: list.Base(), schema: shape.served}, shape.Item()
	var last sentList
	if s != nil {
		last = s.latest[part]
	}
	result := list.MapItems(func(i int, item *jsontree.Node) *jsontree.Node {
		if i < len(last.before) && last.before[i] == item {
			return last.after[i]
		}
		return work(s, item, itemShape)
	})
	if s != nil {
		s.latest[part] = sentList{before: list.Items(), after: result.Items()}
	}
	return result
}

func (s *Sender) withDefaults(node *jsontree.Node, shape Shape) *jsontree.Node {
	return s.once(defaulting, node, shape, (*Sender).addDefaults)
}

func (s *Sender) reencoded(node *jsontree.Node, shape Shape) *jsontree.Node {
	return s.once(reencoding, node, shape, (*Sender).reencode)
}
