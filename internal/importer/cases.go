package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/importer/kyverno"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

// testCase is a TemplateTest.
type testCase struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Only       []string            `json:"only"`
		Namespace  kyverno.Namespace   `json:"namespace,omitzero"`
		User       kyverno.User        `json:"user,omitzero"`
		ConfigMaps []kyverno.ConfigMap `json:"configMaps,omitempty"`
		Old        *jsontree.Node      `json:"old,omitempty"`
		Input      *jsontree.Node      `json:"input"`
		Expect     struct {
			Unchanged bool           `json:"unchanged,omitempty"`
			Result    *jsontree.Node `json:"result,omitempty"`
			Warnings  []string       `json:"warnings,omitempty"`
		} `json:"expect"`
	} `json:"spec"`

	// differences are whole sentences on how the expected result differs from Kyverno's.
	differences []string
	// failure says how the templates miss the expected result, and is empty if they give it.
	failure string
}

// WriteCases writes Kyverno's tests as cases, and to verdicts a line for each that is left out or will fail. The
// documents are those of the input. A case expects what its test does, so the import can be wrong and the case fail.
func WriteCases(ctx context.Context, w, verdicts io.Writer, tests []*kyverno.Test, conversions []draft.Conversion, documents []*manifest.Document) error {
	var crds []*jsontree.Node
	for _, document := range documents {
		for _, crd := range ofKinds(document.Items(), isCRD) {
			crds = append(crds, crd.Root)
		}
	}
	var out, notes strings.Builder
	var errs []error
	written, leftOut := 0, 0
	for _, test := range tests {
		expectations, err := test.Expectations()
		errs = append(errs, err)
		for _, e := range expectations {
			imported, obstacle := templatesOf(e.Policies, conversions)
			if len(imported) == 0 && obstacle == "" {
				continue // The test also covers a policy that is not in the input.
			}
			c := newCase(e, imported)
			if obstacle = cmp.Or(obstacle, e.Obstacle); obstacle == "" {
				c.holdAgainst(ctx, imported, crds, e.Want)
			}
			if c.failure != "" && e.IsPartial {
				obstacle = "the test does not say what the policy's other rules make of the object"
			}
			if obstacle != "" {
				notes.WriteString(printable.Linef("%s:%d: %s: no case: %s", e.File, e.Line, e.Name, obstacle) + "\n")
				leftOut++
				continue
			}
			if c.failure != "" {
				notes.WriteString(printable.Linef("%s:%d: %s: the case will fail: %s", e.File, e.Line, e.Name, c.failure) + "\n")
			}
			errs = append(errs, c.write(&out))
			written++
		}
	}
	if len(tests) == 0 {
		notes.WriteString("  hint: no kyverno-test.yaml lies beside a policy or in .kyverno-test there, so give its path too\n")
	}
	_, unwritten := io.WriteString(w, out.String())
	_, unreported := fmt.Fprintf(verdicts, "%scases: %d written, %d left out\n", notes.String(), written, leftOut)
	return errors.Join(append(errs, unwritten, unreported)...)
}

// templatesOf returns the templates of the policies, or why they do not stand for them. It returns
// neither if the last policy has no verdict.
func templatesOf(policies []string, conversions []draft.Conversion) (found []draft.Template, obstacle string) {
	hasVerdict := false
	for _, conversion := range conversions {
		rule := conversion.Rules[0]
		if !slices.Contains(policies, rule.Policy) {
			continue
		}
		if conversion.Outcome == draft.Declined {
			obstacle = rule.Name + " is declined"
		}
		found, hasVerdict = append(found, conversion.Templates...), hasVerdict || rule.Policy == policies[len(policies)-1]
	}
	if !hasVerdict {
		return nil, ""
	}
	return found, obstacle
}

func newCase(e *kyverno.Expectation, imported []draft.Template) *testCase {
	c := &testCase{APIVersion: v1alpha1.GroupVersion.String(), Kind: "TemplateTest"}
	c.Metadata.Name = e.Name
	spec := &c.Spec
	spec.Input, spec.Namespace, spec.User, spec.ConfigMaps = e.Input, e.Namespace, e.User, e.ConfigMaps
	if e.IsUpdate {
		spec.Old = e.Input
	}
	for _, template := range imported {
		spec.Only = append(spec.Only, template.Name)
		if template.Spec.Match.NamespaceSelector != nil && spec.Namespace.Labels == nil {
			spec.Namespace.Labels = map[string]string{}
		}
	}
	if spec.Namespace.Labels == nil && spec.Namespace.Annotations == nil && spec.Namespace.Name == e.Input.At("metadata", "namespace").Text() {
		spec.Namespace = kyverno.Namespace{}
	}
	return c
}

// holdAgainst makes the case expect the wanted object. If the templates give it apart from
// how the two tools spell things, the case takes their spelling, since a case compares exactly.
func (c *testCase) holdAgainst(ctx context.Context, imported []draft.Template, crds []*jsontree.Node, want *jsontree.Node) {
	expect := &c.Spec.Expect
	result, err := c.run(ctx, imported, crds)
	if err != nil {
		c.failure = err.Error()
	} else {
		got := withoutRecords(jsontree.MustParse(string(result.Object())), c.Spec.Input)
		var compared comparison
		if compared.same("", want, got) {
			want, expect.Warnings = got, result.Warnings
			for _, list := range compared.reordered {
				c.differences = append(c.differences, "Kyverno's test has the items of "+list+" in another order.")
			}
		} else {
			c.failure = "the templates give another " + compared.mismatch + " than the test expects"
		}
	}
	if expect.Unchanged = jsontree.Equal(want, c.Spec.Input); !expect.Unchanged {
		expect.Result = want
	}
}

func (c *testCase) run(ctx context.Context, imported []draft.Template, crds []*jsontree.Node) (*templates.Result, error) {
	spec := c.Spec
	standIns := slices.Clone(crds)
	for _, given := range spec.ConfigMaps {
		metadata := jsontree.FromStringMap(map[string]string{"namespace": given.Namespace, "name": given.Name})
		standIns = append(standIns, jsontree.MustParse(`{"apiVersion": "v1", "kind": "ConfigMap"}`).With("metadata", metadata).With("data", jsontree.FromStringMap(given.Data)))
	}
	var stream strings.Builder
	for _, object := range standIns {
		stream.WriteString("---\n" + string(manifest.ToYAML(object)))
	}
	if err := WriteTemplates(&stream, []draft.Conversion{{Templates: imported}}); err != nil {
		return nil, err
	}
	source, err := templates.Parse("imported", []byte(stream.String()))
	if err != nil {
		return nil, err
	}
	compiler, err := templates.NewCompiler(templates.Options{})
	if err != nil {
		return nil, err
	}
	catalog := compiler.Compile(templates.Contents{Sources: []*templates.Source{source}})
	for _, template := range catalog.Templates() {
		if len(template.Problems) > 0 {
			return nil, errors.New(describe(template.Problems[0]))
		}
	}
	request := templates.Request{
		Object: spec.Input.Append(nil), User: spec.User.Name, Groups: spec.User.Groups,
		Namespace: cmp.Or(spec.Input.At("metadata", "namespace").Text(), spec.Namespace.Name, metav1.NamespaceDefault),
		LookUpNamespace: func(_ context.Context, name string) (*metav1.ObjectMeta, error) {
			labels := map[string]string{corev1.LabelMetadataName: name}
			maps.Copy(labels, spec.Namespace.Labels)
			return &metav1.ObjectMeta{Name: name, Labels: labels, Annotations: spec.Namespace.Annotations}, nil
		},
	}
	if spec.Old != nil {
		request.OldObject = spec.Old.Append(nil)
	}
	return catalog.Preview(ctx, request)
}

func (c *testCase) write(out *strings.Builder) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	out.WriteString("---\n")
	for _, difference := range c.differences {
		writeComment(out, "Difference: "+difference)
	}
	out.Write(manifest.ToYAML(jsontree.MustParse(string(data))))
	return nil
}
