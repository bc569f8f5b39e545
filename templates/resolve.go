package templates

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/suggest"
)

const (
	maxExtendsDepth         = 16
	maxTemplatesInNamespace = 100
)

// template is a unit with everything beneath it: its parents, and its name in lower layers.
type template struct {
	*unit
	beneath *template

	merges   []use // lowest first
	patches  []use // in the order that their overrides run
	match    *matcher
	inForce  bool // its match
	fences   []fence
	revision string
	problems []Problem

	depth int
	state resolveState
}

// use is a unit's part in a template.
type use struct {
	*unit
	audit    bool // it, or the child through which it was reached, is in Audit mode
	replaced bool // it applies only because the layer that replaces it is in Audit mode
	again    bool // its overrides run here even if they ran earlier
}

type resolveState uint8

const (
	unresolved resolveState = iota
	resolving
	resolved
)

// resolve takes the units in the order of their layers.
func (c *Catalog) resolve(units []*unit) {
	c.byKey, c.targeted = make(map[key]*template, len(units)), map[runtimeschema.GroupKind]bool{}
	inNamespace := map[string]int{}
	for _, u := range units {
		t := &template{unit: u, beneath: c.lookup(u.key.namespace, u.key.name), problems: slices.Clip(u.problems)}
		if u.key.namespace != "" {
			if inNamespace[u.key.namespace]++; inNamespace[u.key.namespace] > maxTemplatesInNamespace {
				t.refuse(reasonInvalid, nil, "its namespace is over the limit of %d BaseTemplates: delete one", maxTemplatesInNamespace)
			}
		}
		c.byKey[u.key] = t
		c.templates = append(c.templates, t)
		c.targeted[u.target] = true
	}
	for _, t := range c.templates {
		c.resolveTemplate(t, nil)
	}
	c.gatherPolicies()
}

func (t *template) ready() bool { return len(t.problems) == 0 }

func (t *template) refuse(reason string, path []string, format string, args ...any) {
	problem := t.problem(path, format, args...)
	problem.Reason = reason
	t.problems = append(t.problems, problem)
}

// await reports what may yet arrive, or be mended, without a change to this template.
func (t *template) await(reason, missing string, path []string, format string, args ...any) {
	t.refuse(reason, path, format, args...)
	problem := &t.problems[len(t.problems)-1]
	problem.Pending, problem.missing = true, missing
}

func (t *template) awaitOther(path []string, other *template) {
	cause := other.problems[0]
	root := cmp.Or(cause.root, cause.Error())
	t.await(reasonParentNotReady, cause.missing, path, "%q, beneath it, is not Ready: %s", other.key.name, root)
	t.problems[len(t.problems)-1].root = root
}

// resolveTemplate's trail holds the templates that wait for this one.
func (c *Catalog) resolveTemplate(t *template, trail []*template) {
	switch t.state {
	case resolved:
		return
	case resolving:
		reportCycle(trail[slices.Index(trail, t):])
		return
	}
	t.state, trail = resolving, append(trail, t)
	t.match, t.fences = t.unit.match, slices.Clip(t.unit.fences)
	if t.beneath != nil {
		c.resolveTemplate(t.beneath, trail)
	}
	c.layerOverBeneath(t)
	for i, name := range t.extends() {
		c.addParent(t, []string{"spec", "extends", strconv.Itoa(i)}, name, trail)
	}
	own := use{unit: t.unit, audit: t.audit}
	t.merges, t.patches = append(t.merges, own), append(t.patches, own)
	if t.key.namespace != "" && t.beneath != nil {
		for _, u := range t.beneath.patches {
			u.again = true
			t.patches = append(t.patches, u)
		}
	}
	if t.revision = revisionOf(t); !t.ready() {
		t.merges, t.patches = nil, nil
	}
	t.state = resolved
}

func reportCycle(cycle []*template) {
	const shown = 8
	var names []string
	for _, t := range cycle[:min(shown, len(cycle))] {
		names = append(names, t.key.name)
	}
	for _, t := range cycle {
		if !slices.ContainsFunc(t.problems, func(p Problem) bool { return p.Reason == reasonCycle }) {
			t.refuse(reasonCycle, []string{"spec", "extends"}, "is a cycle, %s -> %s: take one step out", strings.Join(names, " -> "), names[0])
		}
	}
}

func (c *Catalog) layerOverBeneath(t *template) {
	at, lower := []string{"spec", "behavior"}, t.beneath
	switch behavior := t.behavior(); {
	case lower == nil && behavior != v1alpha1.BehaviorCreate:
		t.await(reasonNothingBeneath, t.key.name, at, "is %s, and no lower layer has this name: add that template, or use behavior Create", behavior)
	case lower == nil && strings.HasPrefix(t.key.name, libraryPrefix) && !t.builtin:
		t.refuse(reasonNameTaken, []string{"metadata", "name"}, "starts with %s, which is kept for the library: choose another", libraryPrefix)
	case lower == nil:
	case t.key.namespace != "" && lower.key == t.key:
		t.refuse(reasonNameTaken, []string{"metadata", "name"}, "is defined twice in its namespace's layer, also in %s: keep one", lower.where())
	case behavior == v1alpha1.BehaviorCreate:
		t.refuse(reasonNameTaken, at, "is Create, and %s has this name: set behavior to Merge or Replace, or choose another name", lower.where())
	case lower.state != resolved:
	case !lower.ready():
		t.awaitOther(at, lower)
	case lower.target != t.target && !lower.kindless && (behavior == v1alpha1.BehaviorMerge || t.key.namespace != ""):
		t.refuse(reasonInvalid, []string{"spec", "target"}, "is %s, and the template beneath targets %s: give both one target", t.target, lower.target)
	case behavior == v1alpha1.BehaviorMerge:
		t.merges, t.depth = slices.Clone(lower.merges), lower.depth
		if t.key.namespace != "" {
			t.fences = append(t.fences, lower.fences...)
			return
		}
		t.patches, t.match = slices.Clone(lower.patches), cmp.Or(t.match, lower.match)
		if len(t.fences) == 0 || t.audit {
			t.fences = lower.fences
		}
	default:
		if t.audit { // it changes nothing, so what it would replace goes on
			t.merges, t.fences = asReplaced(lower.merges), slices.Clip(lower.fences)
			if t.key.namespace == "" {
				t.patches = asReplaced(lower.patches)
			}
		}
		for _, u := range lower.merges {
			if u.key.name == t.key.name {
				t.merges = append(t.merges, use{unit: u.metadataOnly(), audit: u.audit || t.audit})
			}
		}
		if t.key.namespace != "" {
			t.fences = addFences(t.fences, lower.fences)
		}
	}
}

func asReplaced(uses []use) []use {
	uses = slices.Clone(uses)
	for i := range uses {
		uses[i].replaced = true
	}
	return uses
}

func (c *Catalog) addParent(t *template, at []string, name string, trail []*template) {
	parent := c.lookup(t.key.namespace, name)
	if parent == nil {
		cure := "create it"
		if len(t.problems) < 10 { // it is not cheap
			others := slices.DeleteFunc(c.namesIn(t.key.namespace), func(other string) bool { return other == t.key.name })
			if nearest := suggest.Nearest(name, others); len(nearest) > 0 {
				cure = "did you mean " + strings.Join(nearest, " or ") + "?"
			}
		}
		t.await(reasonMissingParent, name, at, "the parent %q does not exist: %s", name, cure)
		return
	}
	c.resolveTemplate(parent, trail)
	switch {
	case parent.state != resolved, slices.ContainsFunc(t.problems, func(p Problem) bool { return p.Reason == reasonCycle }):
	case !parent.ready():
		t.awaitOther(at, parent)
	case parent.kindless && len(parent.checkTemplate(t.shape(""))) > 0:
		t.refuse(reasonInvalid, at, "the parent %q does not fit a %s: %s", name, t.target.Kind, summarize(parent.checkTemplate(t.shape(""))))
	case !parent.kindless && parent.target != t.target:
		t.refuse(reasonInvalid, at, "the parent %q targets %s, and this template %s: give both one target", name, parent.target, t.target)
	case parent.depth >= maxExtendsDepth:
		t.refuse(reasonInvalid, at, "is over the limit of %d levels of extends: flatten the chain", maxExtendsDepth)
	default:
		t.depth = max(t.depth, parent.depth+1)
		t.merges, t.patches = inherit(t.merges, parent.merges, t.audit), inherit(t.patches, parent.patches, t.audit)
		if t.key.namespace != "" {
			t.fences = addFences(t.fences, parent.fences)
		}
	}
}

// inherit adds a parent's units. One that is there already stays where it is, beneath both.
func inherit(have, parents []use, audit bool) []use {
	for _, u := range parents {
		u.audit = u.audit || audit
		if at := slices.Index(have, u); at < 0 {
			have = append(have, u)
		} else if u.again {
			have = append(slices.Delete(have, at, at+1), u)
		}
	}
	return have
}

func revisionOf(t *template) string {
	hash := sha256.New()
	for _, u := range slices.Concat(t.merges, t.patches) {
		hash.Write(u.hash[:])
	}
	return hex.EncodeToString(hash.Sum(nil)[:5])
}

// changes reports whether any part of the template is in Apply mode.
func (t *template) changes() bool {
	return slices.ContainsFunc(t.merges, func(u use) bool { return !u.audit })
}

func (t *template) audits() bool {
	return slices.ContainsFunc(t.merges, func(u use) bool { return u.audit })
}

// holds reports whether the unit with this id is a part of the template.
func (t *template) holds(id uint64) bool {
	isIt := func(u use) bool { return u.id == id }
	return slices.ContainsFunc(t.merges, isIt) || slices.ContainsFunc(t.patches, isIt)
}
