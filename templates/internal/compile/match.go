package compile

import (
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/condition"
	"github.com/undercoat-dev/undercoat/internal/glob"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

const (
	maxGlobs = 1000
	// labelGlobCharacters are all that a glob for a DNS label can hold, as a namespace's name is one.
	labelGlobCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-*?[]"
)

// Match is a compiled spec.match.
type Match struct {
	Written             *v1alpha1.Match
	Namespaces, Objects labels.Selector
	// Names and NamespaceNames are match.names and match.namespaces.
	Names, NamespaceNames glob.List
	Conditions            condition.Set
	// Terms counts the requirements of both selectors, and one for each list of globs that rules out a name.
	// A policy with more lies above one with fewer.
	Terms int
}

// IgnoresFailure reports whether the policy is skipped for an object on which it fails.
func (m *Match) IgnoresFailure() bool {
	return m.Written.FailurePolicy == v1alpha1.FailurePolicyIgnore
}

func (c *compiler) compileMatch() {
	if c.spec.UsableIn != nil {
		c.template.UsableIn, _ = c.compileSelector(c.spec.UsableIn, "spec", "usableIn")
	}
	written := c.spec.Match
	if written == nil {
		return
	}
	c.checkEnum(string(written.FailurePolicy), []string{"Fail", "Ignore"}, "spec", "match", "failurePolicy")
	namespaces, namespaceTerms := c.compileSelector(written.NamespaceSelector, "spec", "match", "namespaceSelector")
	objects, objectTerms := c.compileSelector(written.ObjectSelector, "spec", "match", "objectSelector")
	names, nameTerms := c.compileGlobs(written.Names, "names", c.checkPodName)
	namespaceNames, namespaceNameTerms := c.compileGlobs(written.Namespaces, "namespaces", c.checkNamespaceName)
	compileConditions := condition.Compile
	if c.template.Key.IsTenant() {
		compileConditions = condition.CompileMetered
	}
	conditions, problems := compileConditions(written.Conditions)
	c.reportUnder([]string{"spec", "match", "conditions"}, problems)
	c.template.Match = &Match{
		Written:        written,
		Namespaces:     namespaces,
		Objects:        objects,
		Names:          names,
		NamespaceNames: namespaceNames,
		Conditions:     conditions,
		Terms:          namespaceTerms + objectTerms + nameTerms + namespaceNameTerms,
	}
}

func (c *compiler) compileSelector(written *metav1.LabelSelector, at ...string) (selector labels.Selector, terms int) {
	if written == nil {
		return labels.Everything(), 0
	}
	selector, err := kube.CompileSelector(written)
	if err != nil {
		c.report(at, "%v", err)
		return labels.Nothing(), 0
	}
	return selector, len(written.MatchLabels) + len(written.MatchExpressions)
}

// compileGlobs compiles one field of match. checkCharacters gets each well-formed glob, without its "!".
func (c *compiler) compileGlobs(entries []string, field string, checkCharacters func(at []string, text string)) (list glob.List, terms int) {
	if len(entries) > maxGlobs {
		c.report([]string{"spec", "match", field}, "has %d entries, over the limit of %d: join some with *, or select by a label", len(entries), maxGlobs)
		return list, 0
	}
	var valid []string
	for i, entry := range entries {
		at := []string{"spec", "match", field, strconv.Itoa(i)}
		if err := glob.Check(entry); err != nil {
			c.report(at, "%v", err)
			continue
		}
		checkCharacters(at, strings.TrimPrefix(entry, "!"))
		valid = append(valid, entry)
	}
	if list = glob.NewList(valid); list.IsEmpty() {
		return list, 0
	}
	return list, 1
}

func (c *compiler) checkNamespaceName(at []string, text string) {
	if strings.Trim(text, labelGlobCharacters) != "" {
		c.report(at, "%q can match no namespace: write only lower-case letters, digits and -, with the wildcards * and ?", text)
	}
}

// checkPodName leaves the other kinds alone, since each has its own rules for names.
func (c *compiler) checkPodName(at []string, text string) {
	if c.template.Target == kube.Pod && strings.Trim(text, labelGlobCharacters+".") != "" && len(c.template.Warnings) < maxWarnings {
		c.warn(at, "%q can match no Pod: write only lower-case letters, digits, - and ., with the wildcards * and ?", text)
	}
}
