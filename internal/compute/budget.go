// Package compute runs the Go templates in a base template, within a budget, and keeps what they
// print from ever becoming structure or code.
//
// A Compiler turns text into an Expression, and a JSON value that holds such text into a Partial. A
// Text is a whole YAML document as one Expression. These three never change, and all requests share
// them. A request computes them through an Evaluation, and keeps what it learns in its Session.
package compute

import (
	"context"
	"fmt"
	"reflect"
)

const (
	// MaxSteps is one object's budget of work.
	MaxSteps = 100_000
	// MaxText is its budget of printed bytes.
	MaxText = 1 << 20

	// A function also pays for the data that it reads and makes, which bounds time and memory.
	bytesPerStep    = 128
	bytesPerElement = 32
	maxCallDepth    = 200
	maxValueDepth   = 200
)

var (
	errSteps = &LimitError{"computed values are over the limit of 100,000 steps for an object: loop less, or over smaller values"}
	errText  = &LimitError{"computed values are over the limit of 1 MiB of text for an object: make them smaller"}
	errDepth = &LimitError{"computed values are over the limit of steps that may nest: end the recursion sooner"}
)

// Budget is what is left to spend. It belongs to one goroutine.
type Budget struct {
	ctx         context.Context
	steps, text int
	// lastCheck is how many steps were left when ctx was last looked at.
	lastCheck int
}

// NewBudget returns a budget of this many steps, and text in proportion.
func NewBudget(ctx context.Context, steps int) *Budget {
	return &Budget{ctx: ctx, steps: steps, text: MaxText * max(1, steps/MaxSteps), lastCheck: steps}
}

// Left returns the steps that are left.
func (b *Budget) Left() int { return max(0, b.steps) }

// Spend takes steps from the budget.
func (b *Budget) Spend(steps int) error {
	if steps < 0 || steps > b.steps {
		return b.exhaust()
	}
	const betweenChecks = 2000
	b.steps -= steps
	if b.steps < b.lastCheck-betweenChecks {
		b.lastCheck = b.steps
		if err := b.ctx.Err(); err != nil {
			return &LimitError{fmt.Sprintf("the request's deadline passed: %v", err)}
		}
	}
	return nil
}

// exhaust refuses work that the budget cannot pay for, and makes every later Spend fail too.
func (b *Budget) exhaust() error {
	b.steps = -1
	return errSteps
}

// spendOn pays for a value of this size before it is made. It takes a float so that no product
// of arguments can overflow.
func (b *Budget) spendOn(bytes float64) error {
	if bytes > MaxText*bytesPerElement {
		return b.exhaust()
	}
	return b.Spend(int(max(0, bytes) / bytesPerStep))
}

// print takes bytes from the budget of text.
func (b *Budget) print(bytes int) error {
	b.text -= bytes
	if b.text < 0 {
		return errText
	}
	return nil
}

// size is how large a value is when written out, so a part that is shared counts each time.
type size struct{ bytes, elements, depth int }

func (s size) weight() float64 { return float64(s.bytes + s.elements*bytesPerElement) }

// measure stops early on a value that is beyond any budget.
func measure(value any) (size, error) {
	var s size
	err := s.add(value, 0)
	return s, err
}

func (s *size) add(value any, depth int) error {
	s.depth = max(s.depth, depth)
	switch {
	case depth > maxValueDepth:
		return errDepth
	case s.bytes > MaxText:
		return errText
	case s.elements > MaxSteps:
		return errSteps
	}
	switch v := value.(type) {
	case nil, bool, int, int64, float64:
		return nil // These are paid for as elements of what holds them.
	case version:
		s.bytes += 2 * len(v.Original)
	case string:
		s.bytes += len(v)
		if s.bytes > MaxText {
			return errText
		}
	case map[string]any:
		for key, child := range v {
			s.bytes += len(key)
			s.elements++
			if err := s.add(child, depth+1); err != nil {
				return err
			}
		}
	default:
		return s.addReflected(reflect.ValueOf(value), depth)
	}
	return nil
}

func (s *size) addReflected(value reflect.Value, depth int) error {
	if kind := value.Kind(); kind != reflect.Slice && kind != reflect.Map {
		return nil
	}
	for _, child := range value.Seq2() {
		s.elements++
		if err := s.add(child.Interface(), depth+1); err != nil {
			return err
		}
	}
	return nil
}
