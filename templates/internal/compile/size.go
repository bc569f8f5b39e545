package compile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/glob"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// A template's size is counted from what it holds and never measured, so that every replica and every
// offline command finds the same. The weights are bytes of heap, rounded up from what BenchmarkSize
// measures. Raising one can take a stored template over its namespace's budget.

// NamespaceBudget is the size that the BaseTemplates of one namespace may have together.
const NamespaceBudget = 24 << 20

const (
	bytesPerTemplate = 2 << 10
	bytesPerValue    = 160
	// Text is held by the stored spec, by the compiled tree, and by what was decoded from either.
	copiesOfText = 3
	// bytesPerLevel is what a level of nesting adds to the path of an expression, or of its problem.
	bytesPerLevel = 32
	// A step of a path can be two bytes of text. In listKeys it becomes a map.
	bytesPerPathStep    = 128
	bytesPerListKeyStep = 512
	// bytesPerManifest covers what an override keeps beside the values of its template and templateText.
	bytesPerManifest = 1 << 10
	// bytesPerParent covers the problem that a name in extends gives if it cannot be used. The parent
	// itself is shared, and counts where it is defined.
	bytesPerParent  = 3 << 10
	bytesPerProblem = 256
	// bytesPerGlob is a glob's place in the index. The weight of one that searches stands for time, not
	// memory: it keeps a namespace's globs to a few million comparisons for the longest name.
	bytesPerGlob               = 192
	bytesPerSearchingCharacter = 4 << 10
)

// Size is how many bytes a BaseTemplate takes in memory. It is zero for the cluster's templates, which
// have no budget.
type Size struct {
	// Written follows from the spec alone, so it is known before the template is compiled.
	Written int
	// Derived is what compiling added: parameter sets, their indexes, problems and warnings.
	Derived int
}

// Total is what counts toward the budget.
func (s Size) Total() int { return s.Written + s.Derived }

// SizeOf counts what is known of a template's size without compiling it. It takes little memory itself.
func SizeOf(definition *source.Definition) Size {
	spec := definition.Spec
	if spec == nil || !definition.Key.IsTenant() {
		return Size{}
	}
	data, err := json.Marshal(spec)
	if err != nil || len(data) > maxTemplateBytes {
		// Compile reports this, and goes no further.
		return Size{Written: bytesPerTemplate + len(data) + len(spec.Extends)*bytesPerParent}
	}
	size := bytesPerTemplate + len(data)*copiesOfText + sizeOfValues(data, spec.GoTemplate) + len(spec.Extends)*bytesPerParent
	for _, entry := range spec.Overrides {
		size += sizeOfWhere(entry.Where, NamespaceBudget-size)
		if entry.Template != nil || entry.TemplateText != "" {
			size += bytesPerManifest
		}
		for _, operation := range entry.Patch {
			size += strings.Count(operation.Path, "/")*bytesPerPathStep + sizeOfWhere(operation.Where, NamespaceBudget-size)
		}
	}
	for _, key := range spec.ListKeys {
		size += strings.Count(key.Path, "/") * bytesPerListKeyStep
	}
	if spec.Match != nil {
		for _, entry := range slices.Concat(spec.Match.Names, spec.Match.Namespaces) {
			if size += bytesPerGlob; glob.Searches(entry) {
				size += min(len(entry), glob.MaxLength) * bytesPerSearchingCharacter
			}
		}
		for _, written := range spec.Match.Conditions {
			size += condition.Size(written.Expression, NamespaceBudget-size)
		}
	}
	// The template is compiled once for each of its kinds.
	return Size{Written: size * len(definition.Targets())}
}

func sizeOfWhere(text string, limit int) int {
	if text == "" {
		return 0
	}
	return condition.Size(text, limit)
}

// sizeOfValues counts the values in valid JSON, and the expressions among them.
func sizeOfValues(data []byte, goTemplate bool) (size int) {
	// level is a map or a list that is open.
	type level struct {
		pathBytes int
		computed  bool
	}
	open, keyBytes := []level{{}}, 0
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		within, read := decoder.StackIndex(decoder.StackDepth())
		token, err := decoder.ReadToken()
		if err != nil {
			return size
		}
		switch kind := token.Kind(); {
		case kind == '}' || kind == ']':
			open = open[:len(open)-1]
			continue
		case within == '{' && read%2 == 0:
			keyBytes = len(token.String())
			continue
		}
		size += bytesPerValue
		here := level{pathBytes: open[len(open)-1].pathBytes + keyBytes + bytesPerLevel}
		keyBytes = 0
		switch kind := token.Kind(); {
		case kind == '{' || kind == '[':
			open = append(open, here)
		case kind == '"' && goTemplate && compute.IsExpression(token.String()):
			// An expression keeps its whole path for messages, and so does each map and list above it.
			size += compute.Size(token.String()) + here.pathBytes
			for i := len(open) - 1; i >= 0 && !open[i].computed; i-- {
				open[i].computed = true
				size += 2*bytesPerValue + open[i].pathBytes
			}
		}
	}
}

// derivedSize counts what compiling added to the template.
func (t *Template) derivedSize() (size int) {
	if t.Generators != nil {
		size = t.Generators.Size
	}
	for _, problems := range [][]source.Problem{t.Problems, t.Warnings} {
		for _, problem := range problems {
			// Only a cluster knows which fields it drops, and the size must be the same offline.
			if problem.Reason != source.FieldDropped {
				size += bytesPerProblem + len(problem.Field) + len(problem.Message)
			}
		}
	}
	return size
}

// Omit returns what stands in a catalog for a template that its namespace has no room for. It holds
// nothing compiled, shows of the spec only how the template meets others, and has this one problem.
func Omit(definition *source.Definition, schemas Schemas, settings *Settings, size Size, problem source.Problem) *Template {
	cut := definition.Cut()
	return forEachTarget(definition, schemas, func(target runtimeschema.GroupKind, kind *schema.Kind) *Template {
		t := newTemplate(cut, settings)
		t.Target, t.Kind, t.Size, t.Omitted, t.Problems = target, kind, size, true, []source.Problem{problem}
		if definition.Spec != nil {
			t.OnUpdate = definition.Spec.OnUpdate
		}
		return t
	})
}
