package gatekeeper

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// The kinds of mutator.
const (
	assign         = "Assign"
	assignImage    = "AssignImage"
	assignMetadata = "AssignMetadata"
	modifySet      = "ModifySet"
)

var mutatorKinds = []string{assign, assignImage, assignMetadata, modifySet}

// none is the position of a step or a template where there is none.
const none = -1

// mutator is a document that Gatekeeper would accept.
type mutator struct {
	document   *manifest.Document
	rule       draft.Rule
	kind, name string
	spec       spec

	location location
	// mustExist is the deepest step that has to be in the object, and mustNotExist the shallowest that
	// may not be. The other path tests follow from these two.
	mustExist, mustNotExist int
	// value is that of assign.value, or the list of a ModifySet.
	value *jsontree.Node

	selections []selection
	// unselectable says why there are no selections.
	unselectable error
	// differences are those that come from which objects are selected, and from other mutators.
	differences []string
}

// readAll returns the mutators, and the verdicts on the documents that are none.
func readAll(documents []*manifest.Document) ([]*mutator, []draft.Conversion, error) {
	var mutators []*mutator
	var others []draft.Conversion
	var excluded []string
	var errs []error
	for _, document := range documents {
		kind, rule := kube.KindOf(document.Root), draft.RuleOf(document)
		switch {
		case kind.Group == "config.gatekeeper.sh" && kind.Kind == "Config":
			namespaces, err := excludedByConfig(document)
			excluded, errs = append(excluded, namespaces...), append(errs, err)
			others = append(others, leftBehind(rule, "it does not mutate; the templates exclude the namespaces that it excludes from mutation"))
		case kind.Group != mutationsGroup && slices.Contains(mutatorKinds, kind.Kind):
			errs = append(errs, draft.MalformedField(document, []string{"apiVersion"}, "must be in the group "+mutationsGroup))
		case kind.Group != mutationsGroup:
			others = append(others, leftBehind(rule, "it does not mutate"))
		case !slices.Contains(mutatorKinds, kind.Kind):
			others = append(others, draft.Decline(rule, errors.New("only Assign, AssignImage, AssignMetadata and ModifySet are known")))
		default:
			if m, err := read(document); err != nil {
				errs = append(errs, err)
			} else {
				mutators = append(mutators, m)
			}
		}
	}
	for _, m := range mutators {
		m.spec.Match.ExcludedNamespaces = append(m.spec.Match.ExcludedNamespaces, excluded...)
		m.unselectable = m.selectKinds()
	}
	return mutators, others, errors.Join(errs...)
}

func excludedByConfig(document *manifest.Document) ([]string, error) {
	list := document.Root.At("spec", "match")
	if list.IsNull() {
		return nil, nil
	}
	var entries []struct{ ExcludedNamespaces, Processes []string }
	if json.Unmarshal(list.Append(nil), &entries) != nil {
		return nil, draft.MalformedField(document, []string{"spec", "match"}, "must be a list of entries with the lists excludedNamespaces and processes")
	}
	var excluded []string
	for _, entry := range entries {
		if slices.Contains(entry.Processes, "*") || slices.Contains(entry.Processes, "mutation-webhook") {
			excluded = append(excluded, entry.ExcludedNamespaces...)
		}
	}
	if slices.ContainsFunc(excluded, isBadWildcard) {
		return nil, draft.MalformedField(document, []string{"spec", "match"}, badWildcard)
	}
	return excluded, nil
}

func read(document *manifest.Document) (*mutator, error) {
	m := &mutator{
		document: document, rule: draft.RuleOf(document), mustExist: none, mustNotExist: none,
		kind: document.Root.TextOf("kind"), name: document.Root.At("metadata", "name").Text(),
	}
	// Published samples have capitals in their names, which a template's name just loses.
	if problems := validation.IsDNS1123Subdomain(strings.ToLower(m.name)); len(problems) > 0 {
		return nil, draft.MalformedField(document, []string{"metadata", "name"}, "must be a name of letters, digits, - and dots")
	}
	if err := draft.DecodeSpec(document, specSchema(m.kind), &m.spec); err != nil {
		return nil, err
	}
	if err := m.readLocation(); err != nil {
		return nil, err
	}
	return m, errors.Join(m.checkApplyTo(), m.checkMatch(), m.readPathTests(), m.readParameters())
}

// malformed takes the field's path beneath spec, with dots.
func (m *mutator) malformed(field, message string) error {
	return draft.MalformedField(m.document, strings.Split("spec."+field, "."), message)
}

func (m *mutator) readLocation() error {
	l, err := parseLocation(m.spec.Location)
	if err != nil {
		return m.malformed("location", err.Error())
	}
	m.location = l
	isMetadata := l[0].name == "metadata"
	switch {
	case m.kind == assignMetadata:
		if !isMetadata || len(l) != 3 || l.afterLastItem() > 0 || l[1].name != "labels" && l[1].name != "annotations" {
			return m.malformed("location", `must be metadata.labels.KEY or metadata.annotations.KEY: quote a key with dots, as in metadata.labels."example.com/team"`)
		}
	case isMetadata:
		return m.malformed("location", "only an AssignMetadata can change metadata")
	case l.last().isGlob(), l.last().isItem && m.kind != assign:
		return m.malformed("location", "must end in a field")
	case len(l) > 1 && l[len(l)-2].isItem && l[len(l)-2].name == l.last().name:
		return m.malformed("location", "may not change the key of a list's item")
	}
	return nil
}

func (m *mutator) checkApplyTo() error {
	if m.kind != assignMetadata && len(m.spec.ApplyTo) == 0 {
		return m.malformed("applyTo", "must list the groups, versions and kinds to change")
	}
	for i, entry := range m.spec.ApplyTo {
		if len(entry.Groups) == 0 || len(entry.Versions) == 0 || len(entry.Kinds) == 0 {
			return m.malformed("applyTo."+strconv.Itoa(i), "needs all of groups, versions and kinds")
		}
	}
	return nil
}

const badWildcard = "must hold names of lower-case letters, digits, dots, - and :, with * only at the start or the end"

var wildcard = regexp.MustCompile(`^\*?[-:.a-z0-9]*\*?$`)

func isBadWildcard(text string) bool { return text == "" || !wildcard.MatchString(text) }

func (m *mutator) checkMatch() error {
	match := m.spec.Match
	var errs []error
	wildcards := func(field string, texts ...string) {
		if slices.ContainsFunc(texts, isBadWildcard) {
			errs = append(errs, m.malformed("match."+field, badWildcard))
		}
	}
	wildcards("name", cmp.Or(match.Name, "*"))
	wildcards("namespaces", match.Namespaces...)
	wildcards("excludedNamespaces", match.ExcludedNamespaces...)
	selector := func(field string, written *metav1.LabelSelector) {
		if _, err := kube.CompileSelector(cmp.Or(written, &metav1.LabelSelector{})); err != nil {
			errs = append(errs, m.malformed("match."+field, err.Error()))
		}
	}
	selector("labelSelector", match.LabelSelector)
	selector("namespaceSelector", match.NamespaceSelector)
	return errors.Join(errs...)
}

func (m *mutator) readPathTests() error {
	if m.kind == assignMetadata {
		m.mustNotExist = len(m.location) - 1
	}
	for i, test := range m.spec.Parameters.PathTests {
		field := "parameters.pathTests." + strconv.Itoa(i)
		path, err := parseLocation(test.SubPath)
		switch at := len(path) - 1; {
		case err != nil:
			return m.malformed(field+".subPath", err.Error())
		case !m.location.hasPrefix(path):
			return m.malformed(field+".subPath", "must be the start of location")
		case test.Condition == "MustExist":
			m.mustExist = max(m.mustExist, at)
		case test.Condition != "MustNotExist":
			return m.malformed(field+".condition", "must be MustExist or MustNotExist")
		case m.mustNotExist == none || at < m.mustNotExist:
			m.mustNotExist = at
		}
	}
	if m.mustNotExist != none && m.mustExist >= m.mustNotExist {
		return m.malformed("parameters.pathTests", "a path that must exist cannot be, or be inside, one that must not")
	}
	return nil
}

func (m *mutator) readParameters() error {
	parameters := m.document.Root.At("spec", "parameters")
	switch m.kind {
	case assignImage:
		return m.checkImageParts()
	case modifySet:
		if m.value = parameters.At("values", "fromList"); m.value.Len() == 0 {
			return m.malformed("parameters.values.fromList", "must list the values to merge or prune")
		}
		return nil
	}
	given := slices.DeleteFunc(slices.Clone(parameters.Get("assign").Members()), func(member jsontree.Member) bool { return member.Value.IsNull() })
	if len(given) != 1 {
		return m.malformed("parameters.assign", "needs exactly one of value, fromMetadata and externalData")
	}
	if given[0].Key == "value" {
		m.value = given[0].Value
	}
	switch last, from := m.location.last(), m.spec.Parameters.Assign.FromMetadata; {
	case from != nil && from.Field != "name" && from.Field != "namespace":
		return m.malformed("parameters.assign.fromMetadata.field", "must be name or namespace")
	case m.kind == assignMetadata && m.value != nil && m.value.Kind() != jsontree.String:
		return m.malformed("parameters.assign.value", "must be a string: quote it")
	case last.isItem && m.value.Get(last.name).String() != last.value.String():
		return m.malformed("parameters.assign", "location ends in a list's item, so value must be a map with that item's key")
	}
	return nil
}
