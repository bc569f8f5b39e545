package compile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/internal/compute"
	"github.com/undercoat-dev/undercoat/internal/generator"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

var goTemplateOptions = []string{"missingkey=error", "missingkey=zero", "missingkey=default", "missingkey=invalid"}

func (c *compiler) readGoTemplateOptions() {
	if c.spec.GoTemplate {
		c.template.GoTemplate = true
		c.expressions = &compute.Compiler{Functions: c.settings.Functions}
	} else if len(c.spec.GoTemplateOptions) > 0 || c.spec.TemplateText != "" {
		c.report([]string{"spec", "goTemplate"}, "must be true for templateText and goTemplateOptions: set it")
	}
	for i, option := range c.spec.GoTemplateOptions {
		c.checkEnum(option, goTemplateOptions, "spec", "goTemplateOptions", strconv.Itoa(i))
		if c.expressions != nil {
			c.expressions.MissingKeyFails = option == "missingkey=error"
		}
	}
}

func (c *compiler) compileText() {
	if c.expressions == nil || c.spec.TemplateText == "" {
		return
	}
	t, at := c.template, []string{"spec", "templateText"}
	t.Text, c.trialText = c.compileTextAt(at, c.spec.TemplateText, t.origin(at...))
}

// compileTextAt compiles a templateText, whose values get this origin. It also returns what the text
// gives for no input at all.
func (c *compiler) compileTextAt(at []string, written string, origin *jsontree.Origin) (*compute.Text, *jsontree.Node) {
	t := c.template
	expression, err := c.expressions.Compile(written)
	if err == nil && compute.HoldsMarker(written) {
		err = errors.New(`holds the private character U+E000: print it instead, as {{ "\uE000" }}`)
	}
	if err != nil {
		c.report(at, "%v", err)
		return nil, nil
	}
	origin = expression.OriginOfValues(origin)
	text := &compute.Text{Expression: expression, Shape: t.Shape(""), Field: source.FieldPath(at), Origin: origin, Check: t.checkDocument}

	// What the text gives for no input at all is the author's alone, so a wrong field there is certain
	// to be wrong. Invalid text is not: with no input, a label such as "{{ .x }}-suffix" comes out bad.
	trial := compute.Evaluation{Session: &compute.Session{Budget: compute.NewBudget(context.Background(), compute.MaxSteps)}}
	document := trial.Render(text)
	c.checkTextGlobs(at, document)
	isCertain := func(p source.Problem) bool { return p.Cause != schema.InvalidText }
	if fault, ok := errors.AsType[*documentError](trial.Err); ok && slices.ContainsFunc(fault.problems, isCertain) {
		c.report(at, "%v", fault)
	}
	return text, document
}

func (c *compiler) compileGenerators(configMaps *ConfigMaps) {
	if len(c.spec.Generators) == 0 {
		return
	}
	t, at := c.template, []string{"spec", "generators"}
	data, _ := json.Marshal(c.spec.Generators) // This cannot fail, since hashSpec has encoded the whole spec.
	configMaps = cmp.Or(configMaps, &ConfigMaps{})
	maxSize := 0
	if t.Key.IsTenant() {
		maxSize = NamespaceBudget
	}
	generators, problems := generator.Compiler{
		Expressions: c.expressions,
		Schema:      source.GeneratorSchema(),
		Cluster:     c.settings.Cluster,
		ConfigMaps:  configMaps.Labelled,
		ReadConfigMap: func(path []string, key types.NamespacedName) *jsontree.Node {
			return c.readConfigMap(configMaps, slices.Concat(at, path), key)
		},
		ForTenant: t.Key.IsTenant(),
		MaxSize:   maxSize,
		Custom:    c.settings.runCustomGenerator,
		Overlay: func(path []string, written *jsontree.Node) int {
			return c.compileOverlay(slices.Concat(at, path), written)
		},
	}.Compile(jsontree.MustParse(string(data)))
	c.reportUnder(at, problems)
	t.Generators = generators
	// A ConfigMap's data changes what the template does, so it must change the revision too.
	if len(generators.Outside) > 0 {
		t.Hash = sha256.Sum256(jsontree.NewArray(generators.Outside...).Append(t.Hash[:]))
	}
}

// compileOverlay adds a generator's own partial object to the template, and returns its position.
func (c *compiler) compileOverlay(at []string, written *jsontree.Node) int {
	t := c.template
	root := c.readPartial(at, written.Append(nil))
	c.add(t.checkInSomeVersion(func(shape kube.Shape) []source.Problem { return t.checkPartial(at, root, shape, t.isComputed) }))
	overlay := c.compilePartial(at, root)
	c.checkPartialMistakes(at, overlay, false)
	t.Overlays = append(t.Overlays, overlay)
	return len(t.Overlays) - 1
}
