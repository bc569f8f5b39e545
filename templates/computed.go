package templates

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// fragment is a partial object: spec.template, or a generator's own.
type fragment struct {
	root     *jsontree.Node
	computed *compute.Partial // nil if nothing in it is
}

func (u *unit) readLanguage() {
	if u.spec.GoTemplate {
		u.language = &compute.Compiler{Functions: u.settings.functions}
	} else if len(u.spec.GoTemplateOptions) > 0 || u.spec.TemplateText != "" {
		u.report([]string{"spec", "goTemplate"}, "must be true for templateText and goTemplateOptions: set it")
	}
	for i, option := range u.spec.GoTemplateOptions {
		u.checkEnum(option, []string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"},
			"spec", "goTemplateOptions", strconv.Itoa(i))
		if u.language != nil {
			u.language.MissingKeyFails = option == "missingkey=error"
		}
	}
}

// isComputed picks the scalars that the schema cannot judge yet.
func (u *unit) isComputed(node *jsontree.Node) bool {
	return u.language != nil && compute.IsComputed(node)
}

func (u *unit) compileFragment(at []string, root *jsontree.Node) fragment {
	if u.language == nil || root == nil {
		return fragment{root: root}
	}
	computed, problems := u.language.CompilePartial(root, u.shape(""), func(path []string) string { return fieldPath(slices.Concat(at, path)) })
	u.problems = append(u.problems, u.problemsUnder(at, problems)...)
	return fragment{root, computed}
}

func (u *unit) compileText() {
	at := []string{"spec", "templateText"}
	if u.language == nil || u.spec.TemplateText == "" {
		return
	}
	expression, err := u.language.Compile(u.spec.TemplateText)
	if err == nil && compute.HoldsMarker(u.spec.TemplateText) {
		err = errors.New(`holds the private character U+E000: print it instead, as {{ "\uE000" }}`)
	}
	if err != nil {
		u.report(at, "%v", err)
		return
	}
	u.text = &compute.Text{Expression: expression, Shape: u.shape(""), Field: fieldPath(at), Origin: u.origin(at...), Check: u.checkDocument}
	// What the text gives for no input at all is the author's alone, so a fault there is certain.
	trial := compute.Evaluation{Session: &compute.Session{Budget: compute.NewBudget(context.Background(), compute.MaxSteps)}}
	trial.Render(u.text)
	if fault, ok := errors.AsType[*documentError](trial.Err); ok && !fault.printed {
		u.report(at, "%v", fault)
	}
}

// documentError is what is wrong with a document that was made at the time of a request.
type documentError struct {
	problems []Problem
	printed  bool // a printed value may be the cause
}

func (e *documentError) Error() string {
	var text string
	for i, problem := range e.problems[:min(5, len(e.problems))] {
		if i > 0 {
			text += "; "
		}
		text += problem.Field + ": " + problem.Message
	}
	return text
}

func (u *unit) checkDocument(root *jsontree.Node) error {
	identity := u.checkIdentity(nil, root)
	root = root.With("apiVersion", nil).With("kind", nil)
	problems := append(identity, u.inSomeVersion(func(shape kube.Shape) []Problem { return u.checkPartial(nil, root, shape, nil) })...)
	if len(problems) == 0 {
		return nil
	}
	// With no input, a printed label such as "-suffix" is bad through no fault of the text.
	aboutText := slices.DeleteFunc(u.shape("").Check(root, nil), func(p schema.Problem) bool { return p.Cause != schema.InvalidText })
	printed := len(identity) == 0 && len(aboutText) == len(problems)
	return &documentError{problems, printed}
}

var generatorSchema = sync.OnceValue(func() *schema.Schema { return schemaOf(reflect.TypeFor[v1alpha1.Generator]()) })

func (u *unit) compileGenerators(configMaps []generator.ConfigMap) {
	if len(u.spec.Generators) == 0 {
		return
	}
	at := []string{"spec", "generators"}
	data, _ := json.Marshal(u.spec.Generators) // hashSpec has encoded it once
	var problems []schema.Problem
	u.generators, problems = generator.Compiler{
		Expressions: u.language, Schema: generatorSchema(), Cluster: u.settings.cluster,
		ConfigMaps: configMaps, ForTenant: u.key.namespace != "", Custom: u.settings.generate,
		Overlay: func(path []string, template *jsontree.Node) int {
			here := slices.Concat(at, path)
			root := u.readPartial(here, template.Append(nil))
			u.problems = append(u.problems, u.inSomeVersion(func(shape kube.Shape) []Problem { return u.checkPartial(here, root, shape, u.isComputed) })...)
			u.overlays = append(u.overlays, u.compileFragment(here, root))
			return len(u.overlays) - 1
		},
	}.Compile(jsontree.MustParse(string(data)))
	u.problems = append(u.problems, u.problemsUnder(at, problems)...)
	if len(u.generators.Outside) > 0 {
		u.hash = sha256.Sum256(jsontree.NewArray(u.generators.Outside...).Append(u.hash[:]))
	}
}

// generate calls a program's own generator.
func (s *settings) generate(name string, config *jsontree.Node) ([]*jsontree.Node, error) {
	generate := s.Generators[name]
	if generate == nil {
		return nil, fmt.Errorf("this program has no generator %q: use another kind of generator", name)
	}
	sets, err := generate(config.Append(nil))
	nodes := make([]*jsontree.Node, len(sets))
	for i, set := range sets {
		nodes[i] = jsontree.Freeze(jsontree.FromStringMap(set))
	}
	return nodes, err
}

// computes reports whether anything in the unit's partial objects is computed.
func (u *unit) computes() bool {
	return u.text != nil || u.computed != nil || slices.ContainsFunc(u.overlays, func(f fragment) bool { return f.computed != nil })
}

// followsObject reports whether that can differ from round to round.
func (u *unit) followsObject() bool {
	return u.text != nil || u.computed.FollowsObject() || slices.ContainsFunc(u.overlays, func(f fragment) bool { return f.computed.FollowsObject() })
}
