package kyverno

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/importer/kyverno/expr"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// target is an entry of mutate.targets: the stored objects that Kyverno patches after it has admitted a matching one.
type target struct {
	Namespace string                `json:"namespace"`
	Name      string                `json:"name"`
	Selector  *metav1.LabelSelector `json:"selector"`
}

var errOtherObjects = errors.New("its mutate.targets are other objects than the one that is admitted, and a template changes only that one")

// targetIsObject is the context in which the variable target means the admitted object.
var targetIsObject = jsontree.MustParse(`[{"name": "target", "variable": {"jmesPath": "request.object"}}]`)

func (r *rule) changesStoredObjects() bool { return r.tree.At("mutate", "targets").Len() > 0 }

// addBackfill narrows a step to the objects that are their own targets. It is an error if an
// object can lead to a change of another, which that one's own admission would not make.
func (s *step) addBackfill(on request) error {
	written, err := s.ownTarget()
	if err != nil {
		return err
	}
	var t target
	if err := json.Unmarshal(written.Append(nil), &t); err != nil {
		return err
	}
	scope := s.input.Scope
	sameName := copies(scope, t.Name, "name") || isVariable(t.Name, "request.name")
	sameNamespace := copies(scope, t.Namespace, "namespace") || isVariable(t.Namespace, "request.namespace")
	targeted := selector(labelForm, t.Selector)
	if t.Name != "" && !sameName {
		targeted = allOf(targeted, globs(nameForm, []string{t.Name}))
	}
	if t.Namespace != "" && !sameNamespace && on.kind.isNamespaced() {
		targeted = allOf(targeted, globs(namespaceForm, []string{t.Namespace}))
	}
	if expr.HasVariables(t.Name) && !sameName || expr.HasVariables(t.Namespace) && !sameNamespace || expr.HasVariables(written.Get("selector").String()) {
		return errOtherObjects
	}
	isItself := sameName && s.rule.tree.At("mutate", "targets").Len() == 1 && (sameNamespace || !on.kind.isNamespaced() || s.rule.policy.namespace() != "")
	if !isItself && !s.isSameForEveryTrigger(targeted) {
		return errOtherObjects
	}
	s.guard = allOf(s.guard, targeted)
	s.input.Scope = scope.WithContext(targetIsObject).WithContext(written.Get("context"))
	s.differences = appendNew(s.differences, "Kyverno patches the object after it is stored, and stored ones in the background. Here the object is changed as it is admitted.")
	return s.addPreconditions(written.Get("preconditions"))
}

// ownTarget returns the one entry of mutate.targets for the step's kind. Any others must be for the
// rule's other kinds, whose steps answer for them.
func (s *step) ownTarget() (*jsontree.Node, error) {
	var own []*jsontree.Node
	for _, t := range s.input.Mutate.Get("targets").Items() {
		apiVersion, name := t.TextOf("apiVersion"), t.TextOf("kind")
		isFor := func(k kind) bool {
			return (name == k.Kind || isVariable(name, "request.object.kind") || isVariable(name, "request.kind.kind")) &&
				(matches(parseKind(apiVersion+"/"+k.Kind).group, k.Group) && !expr.HasVariables(apiVersion) || isVariable(apiVersion, "request.object.apiVersion"))
		}
		if !slices.ContainsFunc(s.rule.kinds, isFor) {
			return nil, errOtherObjects
		}
		if isFor(s.kind) {
			own = append(own, t)
		}
	}
	if len(own) != 1 {
		return nil, errOtherObjects
	}
	return own[0], nil
}

// isSameForEveryTrigger reports whether each target matches the rule itself, and gets the same whichever object set the rule off.
func (s *step) isSameForEveryTrigger(targeted selection) bool {
	// The word may also stand in plain text. That declines a rule too many, and never converts a wrong one.
	written := s.rule.tree.String()
	readsTrigger := slices.ContainsFunc([]string{"request.", "images.", "serviceAccountName"}, func(variable string) bool { return strings.Contains(written, variable) })
	_, unmet := s.guard.filter(targeted.requires)
	return !readsTrigger && unmet.equals(always)
}

// copies reports whether a text is a field of the admitted object's metadata, and nothing else.
func copies(scope expr.Scope, text, field string) bool {
	value, err := scope.Substitute(text, nil)
	if err != nil {
		return false
	}
	source, isCopy := value.Field()
	return isCopy && slices.Equal(source.Path, []string{"metadata", field})
}

func isVariable(text, variable string) bool {
	return strings.Join(strings.Fields(text), "") == "{{"+variable+"}}"
}
