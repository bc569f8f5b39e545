package compile

import (
	"sync"
	"weak"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// These bound the work that a request may have to repeat, to about a millisecond a template. The first is
// for the text of spec.template, and the second for the Size of a template whose expressions are compiled again.
const (
	maxWeakTreeBytes    = 16 << 10
	maxWeakComputedSize = 128 << 10
)

// weakTree holds a tenant's parsed spec.template, and its expressions, only while requests use them. They
// take ten times the memory of their text, and of a large cluster's templates few are in use at any moment.
// After the garbage collector has taken them, the next request reads the text again.
type weakTree struct {
	// functions and missingKeyFails are what the expressions were first compiled with.
	functions       *compute.Functions
	missingKeyFails bool

	mutex    sync.Mutex
	root     weak.Pointer[jsontree.Node]
	computed weak.Pointer[compute.Partial]
}

// Partial returns spec.template. As long as the caller holds the result, every call returns that same one.
func (t *Template) Partial() Partial {
	held := t.weakTree
	if held == nil {
		return t.partial
	}
	held.mutex.Lock()
	defer held.mutex.Unlock()
	// The expressions point into their tree, so they never outlive it.
	p := Partial{Computed: held.computed.Value(), Root: held.root.Value()}
	// Compile has read the same text, and has reported any problem.
	if p.Root == nil {
		written, _ := jsontree.Parse(t.Definition.Spec.Template.Raw)
		p.Root = t.prepare(templatePath, withoutNulls(written))
		held.root = weak.Make(p.Root)
	}
	if p.Computed == nil && t.partialComputes {
		p.Computed, _ = t.compileExpressions(&compute.Compiler{Functions: held.functions, MissingKeyFails: held.missingKeyFails}, templatePath, p.Root)
		held.computed = weak.Make(p.Computed)
	}
	return p
}

// releaseTree is the last step of compiling.
func (c *compiler) releaseTree() {
	t := c.template
	if t.partial.Root == nil || !t.Key.IsTenant() || !t.Definition.Stored || len(t.Definition.Spec.Template.Raw) > maxWeakTreeBytes {
		return
	}
	held := &weakTree{}
	if t.partialComputes {
		if t.Size.Written > maxWeakComputedSize {
			return
		}
		held.functions, held.missingKeyFails = c.expressions.Functions, c.expressions.MissingKeyFails
	}
	t.partial, t.weakTree = Partial{}, held
}
