package kube

import (
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// Sender is [AsSent] for many versions of one object. It works only on the parts that are new in each.
// It belongs to one goroutine. Nil remembers nothing.
type Sender struct {
	// isComplete says that the object arrived with all its defaults, so only edits can lack any.
	isComplete bool
	known      map[sentPart]*jsontree.Node
}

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

// NewSender returns a Sender for one object, which is complete if it came from the API server as it is.
func NewSender(isComplete bool) *Sender {
	return &Sender{isComplete: isComplete, known: map[sentPart]*jsontree.Node{}}
}

// once returns what a step makes of a value, and does the work only if that is not yet known.
func (s *Sender) once(step sendStep, node *jsontree.Node, shape Shape, work func(*Sender, *jsontree.Node, Shape) *jsontree.Node) *jsontree.Node {
	if s == nil || node.IsScalar() || shape.served == nil {
		return work(s, node, shape)
	}
	isMapOfText := shape.served.Values != nil && shape.served.Values.Type == schema.String && len(shape.served.Fields) == 0
	if isMapOfText || s.isComplete && !node.IsTouched() {
		return node
	}
	part := sentPart{step: step, node: node, schema: shape.served}
	result, isKnown := s.known[part]
	if !isKnown {
		result = work(s, node, shape)
		s.known[part] = result
	}
	return result
}

func (s *Sender) withDefaults(node *jsontree.Node, shape Shape) *jsontree.Node {
	return s.once(defaulting, node, shape, (*Sender).addDefaults)
}

func (s *Sender) reencoded(node *jsontree.Node, shape Shape) *jsontree.Node {
	return s.once(reencoding, node, shape, (*Sender).reencode)
}
