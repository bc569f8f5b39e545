package condition

import (
	"strings"

	"github.com/google/cel-go/common/ast"
	"k8s.io/apimachinery/pkg/util/sets"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
)

// readsOf returns the variables that an expression reads from outside, which leaves out those of its
// own macros. A plain field of the request is listed in place of the whole, as in request.operation.
func readsOf(tree *ast.AST) sets.Set[string] {
	reads := sets.Set[string]{}
	for _, ident := range ast.MatchDescendants(ast.NavigateAST(tree), ast.KindMatcher(ast.IdentKind)) {
		// A leading dot reaches past a macro's variable of the same name.
		name, isAbsolute := strings.CutPrefix(ident.AsIdent(), ".")
		if !isAbsolute && isBoundByMacro(ident) {
			continue
		}
		if parent, ok := ident.Parent(); ok && name == admissioncel.RequestVarName && parent.Kind() == ast.SelectKind {
			name += "." + parent.AsSelect().FieldName()
		}
		reads.Insert(name)
	}
	return reads
}

func isBoundByMacro(ident ast.NavigableExpr) bool {
	name, child := ident.AsIdent(), ident
	for parent, ok := child.Parent(); ok; parent, ok = child.Parent() {
		if parent.Kind() == ast.ComprehensionKind {
			loop := parent.AsComprehension()
			isInside := child.ID() != loop.IterRange().ID() && child.ID() != loop.AccuInit().ID()
			if isInside && (name == loop.IterVar() || name == loop.IterVar2() || name == loop.AccuVar()) {
				return true
			}
		}
		child = parent
	}
	return false
}
