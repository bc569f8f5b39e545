package kyverno

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

const applyOne = "One"

// policy is a ClusterPolicy or a Policy, with the fields that bear on mutation.
type policy struct {
	Kind     string   `json:"kind"`
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Rules                []*rule                `json:"rules"`
		ApplyRules           string                 `json:"applyRules"`
		Admission            *bool                  `json:"admission"`
		FailurePolicy        v1alpha1.FailurePolicy `json:"failurePolicy"`
		WebhookConfiguration struct {
			FailurePolicy   v1alpha1.FailurePolicy `json:"failurePolicy"`
			MatchConditions []v1alpha1.Condition   `json:"matchConditions"`
		} `json:"webhookConfiguration"`
	} `json:"spec"`

	document *manifest.Document
}

type metadata struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

type rule struct {
	Name    string     `json:"name"`
	Match   matchBlock `json:"match"`
	Exclude matchBlock `json:"exclude"`

	policy *policy
	index  int
	// tree is the rule as it was written. Its context, preconditions and patches are read from there.
	tree       *jsontree.Node
	exceptions []*exception
	// kinds are those that the match can select.
	kinds []kind
}

// matchBlock is a match or an exclude. The embedded filter is the old form, without any or all.
type matchBlock struct {
	Any []filter `json:"any"`
	All []filter `json:"all"`
	filter
}

// filter selects the requests for which all of its fields hold.
type filter struct {
	Resources struct {
		Kinds             []string              `json:"kinds"`
		Name              string                `json:"name"`
		Names             []string              `json:"names"`
		Namespaces        []string              `json:"namespaces"`
		Annotations       map[string]string     `json:"annotations"`
		Selector          *metav1.LabelSelector `json:"selector"`
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
		Operations        []string              `json:"operations"`
	} `json:"resources"`
	Subjects     []rbacv1.Subject `json:"subjects"`
	Roles        []string         `json:"roles"`
	ClusterRoles []string         `json:"clusterRoles"`
}

// exception is a PolicyException.
type exception struct {
	Spec struct {
		Match      matchBlock `json:"match"`
		Exceptions []struct {
			PolicyName string   `json:"policyName"`
			RuleNames  []string `json:"ruleNames"`
		} `json:"exceptions"`
	} `json:"spec"`

	document *manifest.Document
}

func readPolicy(document *manifest.Document) (*policy, error) {
	p := &policy{document: document}
	if err := draft.Decode(document, policySchema(), p); err != nil {
		return nil, err
	}
	var errs []error
	if p.Metadata.Name == "" {
		errs = append(errs, p.malformed([]string{"metadata", "name"}, "give the policy a name"))
	}
	if len(p.Spec.Rules) == 0 {
		errs = append(errs, p.malformed([]string{"spec", "rules"}, "give the policy at least one rule"))
	}
	for i, tree := range document.Root.At("spec", "rules").Items() {
		r := cmp.Or(p.Spec.Rules[i], &rule{})
		r.policy, r.index, r.tree, p.Spec.Rules[i] = p, i, tree, r
		errs = append(errs, r.validate())
	}
	return p, errors.Join(errs...)
}

func readException(document *manifest.Document) (*exception, error) {
	e := &exception{document: document}
	return e, draft.Decode(document, exceptionSchema(), e)
}

func (p *policy) malformed(path []string, format string, args ...any) error {
	return draft.MalformedField(p.document, path, fmt.Sprintf(format, args...))
}

// validate reports what Kyverno refuses in a rule and no schema says.
func (r *rule) validate() error {
	p := r.policy
	isSet := func(field string) bool { return r.tree.Get(field).Len() > 0 }
	switch {
	case r.Name == "":
		return p.malformed(r.path(), "give the rule a name")
	case slices.ContainsFunc(p.Spec.Rules[:r.index], func(earlier *rule) bool { return earlier.Name == r.Name }):
		return p.malformed(r.path("name"), "an earlier rule has this name: rename one")
	case !slices.ContainsFunc([]string{"mutate", "validate", "generate", "verifyImages"}, isSet):
		return p.malformed(r.path(), "give the rule one of mutate, validate, generate and verifyImages")
	case !r.mutates():
		return nil
	case !slices.ContainsFunc(r.Match.filters(), func(f filter) bool { return len(f.Resources.Kinds) > 0 }):
		return p.malformed(r.path("match"), "name at least one kind in resources.kinds")
	}
	return errors.Join(r.validateBlock("match", r.Match), r.validateBlock("exclude", r.Exclude))
}

func (r *rule) validateBlock(field string, block matchBlock) error {
	if len(block.Any) > 0 && len(block.All) > 0 {
		return r.policy.malformed(r.path(field), "give only one of any and all")
	}
	if len(block.Any)+len(block.All) > 0 && !block.isEmpty() {
		return r.policy.malformed(r.path(field), "Kyverno reads nothing that stands beside any or all: move it into their items")
	}
	if strings.Contains(r.tree.Get(field).String(), "{{") {
		return r.policy.malformed(r.path(field), "Kyverno allows no variables here: use preconditions")
	}
	return nil
}

// namespace is empty for a ClusterPolicy.
func (p *policy) namespace() string {
	if p.Kind == "ClusterPolicy" {
		return ""
	}
	return cmp.Or(p.Metadata.Namespace, metav1.NamespaceDefault)
}

// key is what exceptions and tests call the policy.
func (p *policy) key() string { return strings.TrimPrefix(p.namespace()+"/"+p.Metadata.Name, "/") }

func (r *rule) path(fields ...string) []string {
	return append([]string{"spec", "rules", strconv.Itoa(r.index)}, fields...)
}

func (r *rule) source() draft.Rule {
	p := r.policy
	name := fmt.Sprintf("%s %s, rule %s", p.Kind, p.key(), r.Name)
	return draft.Rule{File: p.document.File, Line: p.document.LineOf(r.path()...), Name: name, Policy: p.key()}
}

// mutates looks for a patch, because older Kyverno stores an empty mutate block in every rule.
func (r *rule) mutates() bool {
	mutate := r.tree.Get("mutate")
	return mutate.Get("patchStrategicMerge").Len() > 0 || mutate.TextOf("patchesJson6902") != "" || mutate.Get("foreach").Len() > 0
}

// reasonToLeave is empty for a rule that is to be converted.
func (r *rule) reasonToLeave() string {
	switch {
	case r.mutates() && strings.HasPrefix(r.Name, "autogen-") && r.policy.generatesWorkloadRules():
		return "Kyverno generated it from a rule for Pods"
	case r.mutates():
		return ""
	case r.tree.Get("verifyImages").Len() > 0:
		return "it verifies images"
	case r.tree.Get("validate").Len() > 0:
		return "it validates"
	case r.tree.Get("generate").Len() > 0:
		return "it generates objects"
	}
	return "it has no patch"
}

// filters returns the filters that Kyverno reads.
func (b matchBlock) filters() []filter {
	if listed := slices.Concat(b.Any, b.All); len(listed) > 0 {
		return listed
	}
	return []filter{b.filter}
}

func (f filter) isEmpty() bool {
	r := f.Resources
	lists := len(r.Kinds) + len(r.Names) + len(r.Namespaces) + len(r.Annotations) + len(r.Operations) + len(f.Subjects) + len(f.Roles) + len(f.ClusterRoles)
	return lists == 0 && r.Name == "" && r.Selector == nil && r.NamespaceSelector == nil
}

// attachTo gives the exception to each mutate rule that it names, and reports whether there is one.
func (e *exception) attachTo(policies []*policy) (found bool) {
	for _, named := range e.Spec.Exceptions {
		for _, p := range policies {
			for _, r := range p.Spec.Rules {
				if p.key() == named.PolicyName && r.mutates() && matchesAny(named.RuleNames, r.Name) {
					r.exceptions, found = append(r.exceptions, e), true
				}
			}
		}
	}
	return found
}
