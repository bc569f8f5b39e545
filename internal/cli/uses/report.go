package uses

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/cli/drift"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// How is a way to depend on a template.
type How string

const (
	// Names is for a template in an annotation that names templates.
	Names How = "names"
	// Match is for a policy that selects the object, or the Pods of its pod template.
	Match How = "match"
	// Applied is for a template in undercoat.dev/applied.
	Applied How = "applied"
	// Refers is for an object whose Pods come from another, such as a pool.
	Refers How = "refers"
	// Extends is for a template's parent.
	Extends How = "extends"
	// Layer is for the template of the same name that a template lies over.
	Layer How = "layer"
)

// Reason is one way in which an object or a template depends on the subject.
type Reason struct {
	How How `json:"how"`
	// Template is the one that is depended on directly. With Refers, Object takes its place as Kind/name.
	Template string `json:"template,omitempty"`
	Object   string `json:"object,omitempty"`
	// Through leads on from Template, by parents and layers, and ends with the subject.
	Through []string `json:"through,omitempty"`
	// At is the path of the pod template or the reference. It is empty for the object itself.
	At string `json:"at,omitempty"`
}

// Report is what a scan found.
type Report struct {
	Checked            int
	Objects, Templates int
	// Groups has the templates first.
	Groups []*Group
}

// Group holds the users beneath one owner. A template is its own owner.
type Group struct {
	Owner drift.Owner `json:"owner"`
	Users []*Users    `json:"users"`
}

// Users are the objects of one kind that have the same reasons.
type Users struct {
	Kind    string   `json:"kind"`
	Names   []string `json:"names"`
	Reasons []Reason `json:"reasons"`

	// key stands for the kind and the reasons.
	key string
}

// fileKind is shown for a template that is no object: one of the chart or of the library.
const fileKind = "Template"

// collector keeps each distinct list of reasons once, so that an object costs little more than its name.
type collector struct {
	checked, objects int
	templates        []*Group
	groups           map[drift.Owner]*Group
	known            map[string]Users
}

func newCollector() *collector {
	return &collector{groups: map[drift.Owner]*Group{}, known: map[string]Users{}}
}

func (c *collector) addTemplate(template templates.Info, reason Reason) {
	owner := drift.Owner{Group: v1alpha1.GroupVersion.Group, Kind: "ClusterBaseTemplate", Namespace: template.Namespace, Name: template.Name}
	if template.Namespace != "" {
		owner.Kind = "BaseTemplate"
	} else if template.File != "" || template.Builtin {
		owner.Kind = fileKind
	}
	c.templates = append(c.templates, &Group{Owner: owner, Users: []*Users{{Kind: owner.Kind, Names: []string{template.Name}, Reasons: []Reason{reason}}}})
}

// addObject clones the object's strings, which would otherwise keep all of it in memory.
func (c *collector) addObject(owner drift.Owner, object *jsontree.Node, reasons []Reason) {
	c.objects++
	group := c.groups[owner]
	if group == nil {
		group = &Group{Owner: owner}
		c.groups[owner] = group
	}
	kind := kube.KindOf(object).GroupKind()
	key := fmt.Sprintf("%q %q", kind, reasons)
	if _, isKnown := c.known[key]; !isKnown {
		for i := range reasons {
			reasons[i].Template, reasons[i].At = strings.Clone(reasons[i].Template), strings.Clone(reasons[i].At)
		}
		c.known[key] = Users{Kind: strings.Clone(kind.Kind), Reasons: reasons, key: key}
	}
	at := slices.IndexFunc(group.Users, func(users *Users) bool { return users.key == key })
	if at < 0 {
		at = len(group.Users)
		group.Users = append(group.Users, new(c.known[key]))
	}
	name := strings.Clone(object.At("metadata", "name").Text())
	if namespace := object.At("metadata", "namespace").Text(); namespace != owner.Namespace {
		name = namespace + "/" + name
	}
	group.Users[at].Names = append(group.Users[at].Names, name)
}

func (c *collector) report() *Report {
	byOwner := func(a, b *Group) int { return a.Owner.Compare(b.Owner) }
	slices.SortFunc(c.templates, byOwner)
	return &Report{
		Checked: c.checked, Objects: c.objects, Templates: len(c.templates),
		Groups: slices.Concat(c.templates, slices.SortedFunc(maps.Values(c.groups), byOwner)),
	}
}
