package compile

import (
	"sync"
	"weak"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// maxWeakTreeBytes bounds the work that a request may have to repeat, to about a millisecond a template.
const maxWeakTreeBytes = 16 << 10

// weakTree holds the tree of a tenant's spec.template only while requests use it. The tree takes ten
// times the memory of its text, and of a large cluster's templates few are in use at any moment.
// After the garbage collector has taken it, the next request reads the text again.
type weakTree struct {
	mutex sync.Mutex
	root  weak.Pointer[jsontree.Node]
}

// Partial returns spec.template. As long as the caller holds its root, every call returns that same root.
func (t *Template) Partial() Partial {
	if t.weakTree == nil {
		return t.partial
	}
	t.weakTree.mutex.Lock()
	defer t.weakTree.mutex.Unlock()
	root := t.weakTree.root.Value()
	if root == nil {
		written, _ := jsontree.Parse(t.Definition.Spec.Template.Raw) // Compile has parsed the same text.
		root = t.prepare(templatePath, withoutNulls(written))
		t.weakTree.root = weak.Make(root)
	}
	return Partial{Root: root}
}

// releaseTree is the last step of compiling. A tree with expressions stays, since they point into it.
func (t *Template) releaseTree() {
	isPlain := t.partial.Root != nil && t.partial.Computed == nil
	if isPlain && t.Key.IsTenant() && t.Definition.Stored && len(t.Definition.Spec.Template.Raw) <= maxWeakTreeBytes {
		t.partial, t.weakTree = Partial{}, &weakTree{}
	}
}
