package drift

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// Report is what a scan found.
type Report struct {
	Checked int
	// Found counts the objects that are out of date, after the patches if there were any.
	Found   int
	Patched int
	// Same counts the objects that lack a current revision and would come out the same with it. They are in no group.
	Same int
	// Untried counts the objects that an audit leaves out, because the templates in force refuse them.
	Untried int
	Groups  []*Group

	dryRun       bool
	firstUntried []string
}

// UntriedText names the first few of the objects that an audit leaves out.
func (r *Report) UntriedText() string { return listSome(r.firstUntried, r.Untried) }

// Group holds the findings beneath one owner.
type Group struct {
	Owner Owner `json:"owner"`
	// Patched holds what a fix has changed, and Findings what is left.
	Patched  []*Finding `json:"patched,omitempty"`
	Findings []*Finding `json:"findings"`
	Fix      string     `json:"cure"`

	// ownerUID is empty if the owner is gone or cannot be read.
	ownerUID types.UID
	facts    sandboxFacts
	// hasOutdatedSource says that the SandboxTemplate of the group's Sandboxes has findings of its own.
	hasOutdatedSource bool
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
	comparer       *comparer
	checked, found int
	patched, same  int
	untried        int
	firstUntried   []string
	groups         map[Owner]*Group
	verdicts       map[[sha256.Size]byte]*Verdict
	changes        map[Change]*Change
}

func newCollector(owners *owners) *collector {
	return &collector{owners: owners, groups: map[Owner]*Group{}, verdicts: map[[sha256.Size]byte]*Verdict{}, changes: map[Change]*Change{}}
}

func (c *collector) add(ctx context.Context, object *jsontree.Node, result outcome) (err error) {
	// Where a patch can record a missed template, that is worth it: the template then holds on updates.
	if left := result.left; left.isSame && !left.Fixable && left.Failure == "" {
		c.same++
		result.left = &Verdict{}
	}
	if result.patched == nil && result.left.clean() {
		return nil
	}
	owner, uid := c.owners.topOf(ctx, object)
	group := c.groups[owner]
	if group == nil {
		group = &Group{Owner: owner, Findings: []*Finding{}, ownerUID: uid}
		c.groups[owner] = group
	}
	if isSandboxOwner(owner) {
		c.comparer.noteSandboxFacts(ctx, &group.facts, object)
	}
	if result.patched != nil {
		c.patched++
		if group.Patched, err = c.withObject(group.Patched, owner, object, result.patched); err != nil {
			return err
		}
	}
	if !result.left.clean() {
		c.found++
		group.Findings, err = c.withObject(group.Findings, owner, object, result.left)
	}
	return err
}

func (c *collector) addUntried(object *jsontree.Node) {
	if c.untried++; c.untried <= mostNames {
		metadata := object.Get("metadata")
		c.firstUntried = append(c.firstUntried, object.TextOf("kind")+" "+path.Join(metadata.TextOf("namespace"), metadata.TextOf("name")))
	}
}

// withObject adds an object's name to the finding with its verdict, which may be a new one.
func (c *collector) withObject(findings []*Finding, owner Owner, object *jsontree.Node, verdict *Verdict) ([]*Finding, error) {
	verdict, err := c.intern(verdict)
	if err != nil {
		return findings, err
	}
	kind := kube.KindOf(object).GroupKind()
	at := slices.IndexFunc(findings, func(f *Finding) bool { return f.Verdict == verdict && f.kind == kind })
	if at < 0 {
		at = len(findings)
		findings = append(findings, &Finding{Kind: kind.Kind, Verdict: verdict, kind: kind})
	}
	name := strings.Clone(object.At("metadata", "name").Text())
	if namespace := object.At("metadata", "namespace").Text(); namespace != owner.Namespace {
		name = namespace + "/" + name
	}
	findings[at].Names = append(findings[at].Names, name)
	return findings, nil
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

func (c *collector) report(dryRun bool) *Report {
	groups := slices.SortedFunc(maps.Values(c.groups), func(a, b *Group) int { return a.Owner.Compare(b.Owner) })
	for _, group := range groups {
		source := c.groups[Owner{sandboxTemplateKind.Group, sandboxTemplateKind.Kind, group.Owner.Namespace, group.facts.sandboxTemplate}]
		group.hasOutdatedSource = source != nil && len(source.Findings) > 0
		// Nothing is wrong with an object that a template in Audit mode would change.
		if !slices.ContainsFunc(group.Findings, func(f *Finding) bool { return f.Audit != "" }) {
			group.Fix = advice(group)
		}
	}
	return &Report{
		Checked: c.checked, Found: c.found, Patched: c.patched, Untried: c.untried, Same: c.same, Groups: groups,
		dryRun: dryRun, firstUntried: c.firstUntried,
	}
}
