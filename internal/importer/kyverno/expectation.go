package kyverno

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Expectation is what a test says that one policy makes of one object.
type Expectation struct {
	File string
	Line int
	Name string
	// Policies are those that Kyverno has run by then, as [draft.Rule] names them. The one under test is the last.
	Policies []string
	Input    *jsontree.Node
	IsUpdate bool
	// Want is the patched object, or the input where the rules skip it.
	Want *jsontree.Node
	// IsPartial is set if the test only says that some rules skip the object, so that others may change it.
	IsPartial  bool
	Namespace  Namespace
	User       User
	ConfigMaps []ConfigMap
	// Obstacle says why no case can stand for the expectation, and is otherwise empty.
	Obstacle string

	skipped []string
}

// Namespace is where the object goes. Like User and ConfigMap, it has the fields that a TemplateTest has for it.
type Namespace struct {
	Name        string            `json:"name,omitempty"`
	Labels      map[string]string `json:"labels,omitzero"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// User is who sends the object.
type User struct {
	Name   string   `json:"name,omitempty"`
	Groups []string `json:"groups,omitempty"`
}

// ConfigMap is one that a rule's context reads.
type ConfigMap struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Data      map[string]string `json:"data"`
}

// Expectations returns one for each pair of a policy and an object that the test has results of mutate rules for.
func (t *Test) Expectations() ([]*Expectation, error) {
	var sender struct {
		UserInfo authenticationv1.UserInfo `json:"userInfo"`
	}
	policies, unreadPolicies := t.policies()
	objects, unreadObjects := t.objects("resources", t.Resources...)
	if err := errors.Join(unreadPolicies, unreadObjects, t.readInto(&t.Values, "variables", t.Variables), t.readInto(&sender, "userinfo", t.UserInfo)); err != nil {
		return nil, err
	}
	var found []*Expectation
	for i, result := range t.Results {
		path := []string{"results", strconv.Itoa(i)}
		at := slices.IndexFunc(policies, result.isOfMutateRuleIn)
		if at < 0 {
			continue
		}
		inputs, err := result.pick(objects)
		if err != nil {
			return nil, draft.Malformed(t.document, path, "%v", err)
		}
		for _, input := range inputs {
			known := slices.IndexFunc(found, func(e *Expectation) bool { return e.Input == input && len(e.Policies) == at+1 })
			if known < 0 {
				e := &Expectation{
					File: t.document.File, Line: t.document.LineOf(path...), Input: input, Policies: mapped(policies[:at+1], (*policy).key),
					Name: fmt.Sprintf("%s on %s %s", policies[at].key(), input.TextOf("kind"), nameOf(input)),
					User: User{Name: sender.UserInfo.Username, Groups: sender.UserInfo.Groups},
				}
				e.takeValues(t.Values, policies[:at+1])
				known, found = len(found), append(found, e)
			}
			if err := found[known].takeResult(t, result, policies[at]); err != nil {
				return nil, err
			}
		}
	}
	for _, e := range found {
		if e.Want == nil {
			e.Obstacle = cmp.Or(e.Obstacle, "the test gives no patched object that passes")
		}
	}
	return found, nil
}

// policies passes over a malformed policy, which the import itself reports.
func (t *Test) policies() ([]*policy, error) {
	documents, err := t.documents("policies", t.Policies...)
	var policies []*policy
	for _, document := range documents {
		if p, err := readPolicy(document); err == nil && isPolicy(kube.KindOf(document.Root).GroupKind()) {
			policies = append(policies, p)
		}
	}
	return policies, err
}

func (r testResult) ruleName() string {
	return strings.TrimPrefix(strings.TrimPrefix(r.Rule, "autogen-cronjob-"), "autogen-")
}

func (r testResult) isOfMutateRuleIn(p *policy) bool {
	return (r.Policy == p.key() || r.Policy == p.Metadata.Name) &&
		slices.ContainsFunc(p.Spec.Rules, func(own *rule) bool { return own.mutates() && (r.Rule == "" || own.Name == r.ruleName()) })
}

// pick returns the objects that a result is about, which are all of its kind if it names none.
func (r testResult) pick(objects []*jsontree.Node) ([]*jsontree.Node, error) {
	ofKind := slices.DeleteFunc(slices.Clone(objects), func(object *jsontree.Node) bool {
		return r.Kind != "" && object.TextOf("kind") != parseKind(r.Kind).kind
	})
	references := r.Resources
	if r.Resource != "" {
		references = append(slices.Clip(references), strings.TrimPrefix(r.Namespace+"/"+r.Resource, "/"))
	}
	if len(references) == 0 {
		return ofKind, nil
	}
	var picked []*jsontree.Node
	for _, reference := range references {
		found := objectsCalled(reference, ofKind)
		if len(found) == 0 {
			// Kyverno itself does not hold the kind against the object.
			found = objectsCalled(reference, objects)
		}
		if len(found) == 0 {
			return nil, fmt.Errorf("no object in the test's resources is called %q", reference)
		}
		picked = append(picked, found...)
	}
	return picked, nil
}

func objectsCalled(reference string, objects []*jsontree.Node) []*jsontree.Node {
	return slices.DeleteFunc(slices.Clone(objects), func(object *jsontree.Node) bool {
		name := object.At("metadata", "name").Text()
		return reference != name && reference != cmp.Or(object.At("metadata", "namespace").Text(), metav1.NamespaceDefault)+"/"+name
	})
}

func nameOf(object *jsontree.Node) string {
	return strings.TrimPrefix(object.At("metadata", "namespace").Text()+"/"+object.At("metadata", "name").Text(), "/")
}

// takeResult relies on Kyverno holding a patched object against the result of the whole policy, whichever rule is named.
func (e *Expectation) takeResult(t *Test, result testResult, p *policy) error {
	file := cmp.Or(result.Patched, result.OlderPatched)
	switch {
	case result.Result == "pass" && file != "":
		patched, err := t.objects("results", file)
		if err != nil {
			return err
		}
		if same := objectsCalled(nameOf(e.Input), patched); len(same) > 0 {
			patched = same
		}
		if len(patched) > 0 {
			e.Want, e.IsPartial = patched[max(0, slices.IndexFunc(patched, func(o *jsontree.Node) bool { return o.TextOf("kind") == e.Input.TextOf("kind") }))], false
		}
	case result.Result == "skip" && (e.Want == nil || e.Want == e.Input):
		e.skipped = append(e.skipped, result.ruleName())
		isUntold := func(r *rule) bool { return r.mutates() && !slices.Contains(e.skipped, r.Name) }
		e.Want, e.IsPartial = e.Input, len(e.Policies) > 1 || slices.ContainsFunc(p.Spec.Rules, isUntold)
	}
	return nil
}

func (e *Expectation) takeValues(values testValues, policies []*policy) {
	name := e.Input.At("metadata", "name").Text()
	given := map[string]json.RawMessage{}
	maps.Copy(given, values.Global)
	for _, ofPolicy := range values.Policies {
		if !slices.ContainsFunc(policies, func(p *policy) bool { return p.Metadata.Name == ofPolicy.Name }) {
			continue
		}
		for _, ofRule := range ofPolicy.Rules {
			maps.Copy(given, ofRule.Values)
		}
		for _, ofObject := range ofPolicy.Resources {
			if ofObject.Name == name {
				maps.Copy(given, ofObject.Values)
			}
		}
	}
	e.Namespace.Name = e.Input.At("metadata", "namespace").Text()
	for _, variable := range slices.Sorted(maps.Keys(given)) {
		e.takeValue(strings.Split(variable, "."), jsontree.MustParse(string(given[variable])), policies)
	}
	namespaces := slices.Clone(values.NamespaceLabels)
	for _, namespace := range values.Namespaces {
		namespaces = append(namespaces, namespace.Metadata)
	}
	for _, namespace := range namespaces {
		if namespace.Name == cmp.Or(e.Namespace.Name, metav1.NamespaceDefault) {
			e.Namespace = namespace
		}
	}
}

// takeValue puts one variable of the test where a case has it. A variable may be written as a path or as nested maps.
func (e *Expectation) takeValue(path []string, value *jsontree.Node, policies []*policy) {
	if value.Kind() == jsontree.Object {
		for _, member := range value.Members() {
			e.takeValue(append(slices.Clip(path), member.Key), member.Value, policies)
		}
		return
	}
	variable := strings.Join(path, ".")
	source, isConfigMap := configMapOf(path[0], policies)
	switch {
	case variable == "request.operation" && (value.Text() == create || value.Text() == update || value.Text() == ""):
		e.IsUpdate = value.Text() == update
	case variable == "request.namespace" && (e.Namespace.Name == "" || e.Namespace.Name == value.Text()):
		e.Namespace.Name = value.Text()
	case variable == "request.userInfo.username":
		e.User.Name = value.Text()
	case variable == "request.userInfo.groups":
		e.User.Groups = mapped(value.Items(), (*jsontree.Node).Text)
	case strings.HasPrefix(variable, "request.object.") && jsontree.Equal(e.Input.At(path[2:]...), value):
		// The object already says so.
	case isConfigMap && len(path) > 2 && path[1] == "data":
		at := slices.IndexFunc(e.ConfigMaps, func(c ConfigMap) bool { return c.Namespace == source.Namespace && c.Name == source.Name })
		if at < 0 {
			at, e.ConfigMaps = len(e.ConfigMaps), append(e.ConfigMaps, source)
		}
		e.ConfigMaps[at].Data[strings.Join(path[2:], ".")] = value.Text()
	default:
		e.Obstacle = fmt.Sprintf("a case has no place for the test's value of %s", variable)
	}
}

// configMapOf returns the ConfigMap that a context entry of this name reads, without data.
func configMapOf(entryName string, policies []*policy) (ConfigMap, bool) {
	for _, p := range policies {
		for _, r := range p.Spec.Rules {
			for _, entry := range r.tree.Get("context").Items() {
				if source := entry.Get("configMap"); source != nil && entry.TextOf("name") == entryName {
					return ConfigMap{cmp.Or(source.TextOf("namespace"), p.namespace(), metav1.NamespaceDefault), source.TextOf("name"), map[string]string{}}, true
				}
			}
		}
	}
	return ConfigMap{}, false
}
