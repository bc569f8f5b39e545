package drift

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// Report is what a scan found.
type Report struct {
	Checked int
	Found   int
	Groups  []*Group
}

// Group holds the findings beneath one owner.
type Group struct {
	Owner    Owner      `json:"owner"`
	Findings []*Finding `json:"findings"`
	Fix      string     `json:"cure"`
}

// Finding is the objects of one kind that share a verdict.
type Finding struct {
	Kind  string   `json:"kind"`
	Names []string `json:"names"`
	*Verdict

	kind schema.GroupKind
}

// collector keeps each distinct verdict and change once, so that an object costs little more than its name.
type collector struct {
	owners         *owners
	checked, found int
	groups         map[Owner]*Group
	verdicts       map[[sha256.Size]byte]*Verdict
	changes        map[Change]*Change
}

func newCollector(owners *owners) *collector {
	return &collector{owners: owners, groups: map[Owner]*Group{}, verdicts: map[[sha256.Size]byte]*Verdict{}, changes: map[Change]*Change{}}
}

func (c *collector) add(ctx context.Context, kind schema.GroupKind, object *jsontree.Node, verdict *Verdict) error {
	verdict, err := c.intern(verdict)
	if err != nil {
		return err
	}
	owner := c.owners.topOf(ctx, object)
	group := c.groups[owner]
	if group == nil {
		group = &Group{Owner: owner}
		c.groups[owner] = group
	}
	at := slices.IndexFunc(group.Findings, func(f *Finding) bool { return f.Verdict == verdict && f.kind == kind })
	if at < 0 {
		at = len(group.Findings)
		group.Findings = append(group.Findings, &Finding{Kind: kind.Kind, Verdict: verdict, kind: kind})
	}
	name := strings.Clone(object.At("metadata", "name").Text())
	if namespace := object.At("metadata", "namespace").Text(); namespace != owner.Namespace {
		name = namespace + "/" + name
	}
	group.Findings[at].Names = append(group.Findings[at].Names, name)
	c.found++
	return nil
}

func (c *collector) intern(verdict *Verdict) (*Verdict, error) {
	text, err := json.Marshal(verdict)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(text)
	if c.verdicts[key] == nil {
		for i, change := range verdict.Changes {
			if c.changes[*change] == nil {
				c.changes[*change] = change
			}
			verdict.Changes[i] = c.changes[*change]
		}
		c.verdicts[key] = verdict
	}
	return c.verdicts[key], nil
}

func (c *collector) report() *Report {
	groups := slices.SortedFunc(maps.Values(c.groups), func(a, b *Group) int {
		x, y := a.Owner, b.Owner
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name), cmp.Compare(x.Group, y.Group))
	})
	for _, group := range groups {
		group.Fix = fix(group)
	}
	return &Report{Checked: c.checked, Found: c.found, Groups: groups}
}
