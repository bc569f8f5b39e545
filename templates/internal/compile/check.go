package compile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/merge"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// The checks in this file only read the template, so they also serve at request time: for a
// kindless manifest, and for the documents that templateText and builders make.

// CheckAgainst returns the ways in which spec.template does not fit an object of this shape.
func (t *Template) CheckAgainst(shape kube.Shape) []source.Problem {
	return t.checkPartial(templatePath, t.Partial().Root, shape, t.isComputed)
}

// isComputed picks the scalars that the schema cannot check until they have been computed.
func (t *Template) isComputed(node *jsontree.Node) bool {
	return t.GoTemplate && compute.IsComputed(node)
}

// checkInSomeVersion runs a check on each version of the target until one passes. If none does, it
// returns the preferred version's problems.
func (t *Template) checkInSomeVersion(check func(kube.Shape) []source.Problem) []source.Problem {
	problems := check(t.Shape(""))
	if len(problems) == 0 || t.Kind == nil || len(t.Kind.Versions) == 0 {
		return problems
	}
	for _, version := range t.Kind.Versions[1:] {
		if len(check(t.Shape(version))) == 0 {
			return nil
		}
	}
	return problems
}

// checkPartial compares a partial object with the schema, except for the scalars that skip picks.
func (t *Template) checkPartial(at []string, root *jsontree.Node, shape kube.Shape, skip func(*jsontree.Node) bool) []source.Problem {
	return t.Definition.ProblemsUnder(at, findProblems(root, shape, skip))
}

func findProblems(root *jsontree.Node, shape kube.Shape, skip func(*jsontree.Node) bool) []schema.Problem {
	if root == nil {
		return nil
	}
	found := shape.Check(root, skip)
	// Without a schema, the lists' keys are not known yet.
	if shape.Schema() != nil {
		found = append(found, merge.Check(root, shape)...)
	}
	return found
}

// checkIdentity refuses the fields that make an object the one that its author asked for.
func (t *Template) checkIdentity(at []string, root *jsontree.Node) []source.Problem {
	var problems []source.Problem
	refuse := func(why string, path ...string) {
		if root.At(path...) != nil {
			problems = append(problems, t.Definition.Problem(slices.Concat(at, path), "%s", why))
		}
	}
	for _, field := range source.IdentityFields {
		refuse("belongs to each object, not to a template: delete it", "metadata", field)
	}
	refuse("is written by controllers, not by a template: delete it", "status")
	for _, annotation := range t.reservedAnnotations {
		refuse("steers Undercoat itself, so no template may write it: delete it", "metadata", "annotations", annotation)
	}
	if t.Definition.Kindless {
		return problems
	}
	written := kube.KindOf(root)
	if written.Kind != t.Target.Kind {
		refuse("is not the target, "+t.Target.String()+": set spec.target, or delete it", "kind")
	}
	if written.Group != t.Target.Group {
		refuse("is not of the target, "+t.Target.String()+": set spec.target, or delete it", "apiVersion")
	}
	return problems
}

// checkDocument checks what templateText gave for one object.
func (t *Template) checkDocument(root *jsontree.Node, isPrinted func(string) bool) error {
	problems := t.checkIdentity(nil, root)
	root = withoutKind(root)
	problems = append(problems, t.checkInSomeVersion(func(shape kube.Shape) []source.Problem {
		found := findProblems(root, shape, nil)
		for i := range found[:min(mostDocumentProblems, len(found))] {
			hidePrinted(&found[i], isPrinted)
		}
		return t.Definition.ProblemsUnder(nil, found)
	})...)
	if len(problems) == 0 {
		return nil
	}
	return &documentError{problems: problems}
}

// quotedText matches what a problem's message repeats of a document.
var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// hidePrinted takes the keys and values that an expression printed out of a problem, since they may
// come from the object.
func hidePrinted(problem *schema.Problem, isPrinted func(string) bool) {
	for i, key := range problem.Path {
		if isPrinted(key) {
			problem.Path[i] = compute.HiddenValue
		}
	}
	problem.Message = quotedText.ReplaceAllStringFunc(problem.Message, func(quoted string) string {
		if text, err := strconv.Unquote(quoted); err != nil || isPrinted(text) {
			return compute.HiddenValue
		}
		return quoted
	})
}

// mostDocumentProblems is how many problems the message of a documentError shows.
const mostDocumentProblems = 5

// documentError is what is wrong with a partial object that was made for one request.
type documentError struct{ problems []source.Problem }

func (e *documentError) Error() string {
	var texts []string
	for _, problem := range e.problems[:min(mostDocumentProblems, len(e.problems))] {
		texts = append(texts, problem.Field+": "+problem.Message)
	}
	return strings.Join(texts, "; ")
}
