package generator

import (
	"errors"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// These are bytes of heap, rounded up from what BenchmarkSize in templates/internal/compile measures.
const (
	bytesPerPosition  = 4
	bytesPerPointer   = 8
	bytesPerMember    = 32
	bytesPerSequence  = 96
	bytesPerGenerator = 256
	bytesPerNode      = 128
)

var errTooLarge = errors.New("gives parameter sets that are over the budget for a namespace: compute fewer values, or narrow it with a selector")

// size counts the bytes that generators make while a template is compiled. A nil size counts nothing:
// what a request makes ends with it, and is bounded by its steps.
type size struct {
	// A limit of zero is none.
	bytes, limit int
}

func (s *size) add(bytes int) error {
	if s == nil {
		return nil
	}
	if s.bytes += bytes; s.limit > 0 && s.bytes > s.limit {
		return errTooLarge
	}
	return nil
}

// addMade counts the part of a value that it does not share with the one that it was made from.
func (s *size) addMade(made, from *jsontree.Node) error {
	if s == nil {
		return nil
	}
	return s.add(bytesMade(made, from))
}

func bytesMade(made, from *jsontree.Node) int {
	if made == nil || made == from {
		return 0
	}
	bytes := bytesPerNode + len(made.Text()) + max(made.Len(), from.Len())*bytesPerMember
	// What is left of the other value's members and items keeps its order.
	before := from.Members()
	for _, member := range made.Members() {
		for len(before) > 0 && before[0].Key != member.Key {
			before = before[1:]
		}
		var was *jsontree.Node
		if len(before) > 0 {
			was = before[0].Value
		}
		bytes += bytesMade(member.Value, was)
	}
	for i, item := range made.Items() {
		var was *jsontree.Node
		if made.Len() == len(from.Items()) {
			was = from.Items()[i]
		}
		bytes += bytesMade(item, was)
	}
	return bytes
}
