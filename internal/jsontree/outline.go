package jsontree

import (
	"fmt"
	"strings"
)

// outline lists a text's maps and lists in the order that they open. With it, splitting one steps
// over its children instead of reading them, so no byte is read once for every level above it.
type outline []extent

type extent struct {
	length int32 // of its text
	next   int32 // the first extent after all that it holds
}

// outlineOf takes valid JSON, and checks the limits on the way.
func (a *Arena) outlineOf(text string, maxValues int) (outline, error) {
	extents := a.extents.take(min(maxValues, strings.Count(text, "{")+strings.Count(text, "[")))[:0]
	var buffer [32]int32
	open, commas := buffer[:0], 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			end, _ := stringEnd(text, i)
			i = end - 1
		case ',':
			commas++
		case '{', '[':
			if open = append(open, int32(len(extents))); len(open) > MaxDepth {
				return nil, ErrTooDeep
			}
			extents = append(extents, extent{length: int32(-i)})
		case '}', ']':
			closed := &extents[open[len(open)-1]]
			closed.length, closed.next = closed.length+int32(i)+1, int32(len(extents))
			if open = open[:len(open)-1]; len(extents)+commas > maxValues {
				return nil, fmt.Errorf("it is over the limit of %d JSON values", maxValues)
			}
		}
	}
	return extents, nil
}
