package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// onEachContainer returns the overrides of a template with this many entries, each with the where.
func onEachContainer(entries int, where string) string {
	entry := fmt.Sprintf(`{patch: [{path: /spec/containers/*/tty, value: true, where: %q}]}, `, where)
	return `overrides: [` + strings.Repeat(entry, entries) + `]`
}

func TestTheCostOfWhereIsBounded(t *testing.T) {
	const (
		tooCostly = "lists.range(1000).all(a, lists.range(1000).all(b, item.name != ''))"
		costly    = "lists.range(1000).all(a, item.name != '')"
	)
	inCluster := func(name, spec string) string { return "---\n" + clusterPolicy(name, spec) + "\n" }
	for _, c := range []struct {
		name, overrides, want string
		template              func(name, spec string) string
	}{
		{"one expression", onEachContainer(1, tooCostly), "spec.overrides[0].patch[0].where is over the cost limit for one CEL expression", inCluster},
		{"all expressions", onEachContainer(5, costly), "the where expressions for this object are over their cost limit", inCluster},
		{"one expression of a tenant", onEachContainer(1, tooCostly), "is over the cost limit for one CEL expression", inShop},
		{"all expressions of a tenant", onEachContainer(1, costly), templates.ErrTenantBudget.Error(), inShop},
	} {
		for _, failurePolicy := range []string{"Fail", "Ignore"} {
			t.Run(c.name+", "+failurePolicy, func(t *testing.T) {
				catalog := catalogOf(t, lenientPolicy+c.template("costly", `match: {failurePolicy: `+failurePolicy+`}, `+c.overrides))
				result, err := catalog.Apply(t.Context(), templates.Request{Object: podOfContainers(100), Namespace: "shop"})
				if (err != nil) != (failurePolicy == "Fail") {
					t.Fatalf("got %v", err)
				}
				message := fmt.Sprint(err)
				if err == nil {
					message = strings.Join(result.Warnings, "\n")
					if object := string(result.Object()); !strings.Contains(object, `"policy":"held"`) || strings.Contains(object, "tty") {
						t.Errorf("want the cluster's other policy and nothing of the costly one, got %.300s", object)
					}
				}
				if !strings.Contains(message, c.want) || !strings.Contains(message, `costly"`) {
					t.Errorf("the message is %s", message)
				}
			})
		}
	}
}

func TestAnOrdinaryWhereOfATenantFitsManyItems(t *testing.T) {
	catalog := catalogOf(t, inShop("t", `match: {}, `+onEachContainer(2, "item.image.matches('^app:') && object.metadata.name == 'web'")))
	result, err := catalog.Apply(t.Context(), templates.Request{Object: podOfContainers(1000), Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Count(string(result.Object()), `"tty":true`); got != 1000 {
		t.Errorf("%d containers are overridden", got)
	}
}

func TestTheClustersVersion(t *testing.T) {
	const spec = `{goTemplate: true, template: {spec: {hostname: '{{ with .cluster.version }}{{ . }} {{ semverCompare ">=1.34" . }}{{ else }}unknown{{ end }}'}}}`
	for _, c := range []struct{ option, server, want string }{
		{want: "unknown"},
		{option: "1.33", want: "v1.33.0 false"},
		{server: "v1.34.3-eks-1", want: "v1.34.3 true"},
		{server: "v1.34.0+k3s1", want: "v1.34.0 true"},
		{option: "v1.35.2", server: "v1.33.1", want: "v1.35.2 true"},
	} {
		var server *templates.APIServer
		if c.server != "" {
			server = &templates.APIServer{Version: c.server}
		}
		got, _ := specUnder(t, compileFor(t, c.option, server, spec), "v1", "Pod", oneContainer)
		wantJSON(t, got.Get("hostname"), jsontree.NewString(c.want).String())
	}
}
