package catalog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/templates/internal/compile"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

// layered builds a catalog with one template named t in each layer. A spec that starts with
// "tenant " is a BaseTemplate in the namespace shop.
func layered(t *testing.T, specs ...string) *Catalog {
	t.Helper()
	var contents Contents
	for i, spec := range specs {
		kind, metadata := "ClusterBaseTemplate", "{name: t}"
		if rest, isTenant := strings.CutPrefix(spec, "tenant "); isTenant {
			kind, metadata, spec = "BaseTemplate", "{name: t, namespace: shop}", rest
		}
		layer, err := source.Parse(fmt.Sprint(i), fmt.Appendf(nil, "{apiVersion: undercoat.dev/v1alpha1, kind: %s, metadata: %s, spec: %s}", kind, metadata, spec))
		if err != nil {
			t.Fatal(err)
		}
		contents.Sources = append(contents.Sources, layer)
	}
	return Build(&compile.Settings{}, contents)
}

// describe names each part by the number of its layer.
func describe(e *Entry) string {
	if !e.Ready() {
		return "not Ready: " + string(e.Problems[0].Reason)
	}
	parts := func(list []Part) (names []string) {
		for _, part := range list {
			name := part.Template.Definition.File
			if part.Template.OnlyMetadata {
				name += ":metadata"
			}
			if part.Audit {
				name += ":audit"
			}
			names = append(names, name)
		}
		return names
	}
	var usableIn []string
	for _, selector := range e.UsableIn {
		usableIn = append(usableIn, selector.Namespaces.String())
	}
	return fmt.Sprintf("merges %v, overrides %v, usableIn %v, policy %v", parts(e.Merges), parts(e.Overrides), usableIn, e.IsPolicy)
}

func TestWhatALayerTakesFromTheOneBeneath(t *testing.T) {
	const (
		lower    = `{match: {}, usableIn: {matchLabels: {by: lower}}}`
		usableIn = `usableIn: {matchLabels: {by: upper}}`
	)
	for _, test := range []struct {
		name, upper, want string
		lowerIsPolicy     bool
	}{
		{"a cluster Merge keeps the match and may widen usableIn", `{behavior: Merge, ` + usableIn + `}`,
			"merges [0 1], overrides [0 1], usableIn [by=upper], policy true", false},
		{"a cluster Replace keeps only the metadata", `{behavior: Replace}`,
			"merges [0:metadata 1], overrides [1], usableIn [], policy false", false},
		{"a Merge in Audit mode leaves usableIn and the policy alone", `{behavior: Merge, mode: Audit, ` + usableIn + `}`,
			"merges [0 1:audit], overrides [0 1:audit], usableIn [by=lower], policy true", true},
		{"a Replace in Audit mode replaces nothing yet", `{behavior: Replace, mode: Audit}`,
			"merges [0 0:metadata:audit 1:audit], overrides [0 1:audit], usableIn [by=lower], policy false", true},
		{"a tenant's Merge cannot widen usableIn, and the cluster's overrides run last", `tenant {behavior: Merge, ` + usableIn + `}`,
			"merges [0 1], overrides [1 0], usableIn [by=upper by=lower], policy false", true},
		{"a tenant's Replace cannot shed usableIn or the overrides", `tenant {behavior: Replace}`,
			"merges [0:metadata 1], overrides [1 0], usableIn [by=lower], policy false", true},
		{"a broken layer does not switch the policy off", `{}`, "not Ready: NameTaken", true},
	} {
		t.Run(test.name, func(t *testing.T) {
			top := layered(t, lower, test.upper).Lookup("shop", "t")
			if got := describe(top); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
			if top.Beneath.IsPolicy != test.lowerIsPolicy {
				t.Errorf("the lower layer is a policy: %v, want %v", top.Beneath.IsPolicy, test.lowerIsPolicy)
			}
		})
	}
}

func TestALinkThatCannotBeMadeSaysWhy(t *testing.T) {
	for spec, want := range map[string]source.Reason{
		`{behavior: Merge}`:  source.NothingBeneath,
		`{extends: [other]}`: source.MissingParent,
		`{extends: [t]}`:     source.Cycle,
	} {
		if got := describe(layered(t, spec).Lookup("", "t")); got != "not Ready: "+string(want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}
