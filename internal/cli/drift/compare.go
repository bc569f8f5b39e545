package drift

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/metadata"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// Verdict says how a stored object differs from what admission would make of it now.
type Verdict struct {
	// Audit names a template in Audit mode. The changes or the refusal are then what that one would cause.
	Audit string `json:"audit,omitempty"`
	// NextPod says that the object is a workload without Pods, and that the audit is of the Pod that it would make.
	NextPod bool `json:"nextPod,omitempty"`
	// Missed are the templates that apply and left no trace, as name@revision.
	Missed []string `json:"missed,omitempty"`
	// Outdated are the revisions on the object that are no longer current.
	Outdated []Revision `json:"outdated,omitempty"`
	// Stopped are the templates on the object that no longer apply to it, as name@revision.
	Stopped []string  `json:"stopped,omitempty"`
	Changes []*Change `json:"changes,omitempty"`
	// Dropped are the fields that a replacement would lack, or have only the default in.
	Dropped []Field `json:"dropped,omitempty"`
	// Unexplained are the fields that may be an old revision's work, and may be a plugin's or another webhook's.
	Unexplained []Field `json:"unexplained,omitempty"`
	// Unknown is why a replacement may differ in more than is listed.
	Unknown string `json:"unknown,omitempty"`
	// Refusal is why the object could not be created again.
	Refusal string `json:"refusal,omitempty"`
	// Fixable says that a patch would leave nothing to report.
	Fixable bool `json:"fixable,omitempty"`
	// RollsPods says that the patch changes a workload's pod template, so that its controller replaces the Pods.
	RollsPods bool `json:"rollsPods,omitempty"`
	// Failure is why a fix did not go through.
	Failure string `json:"failure,omitempty"`

	// isInvalid says that the failure lies in the patched object, so that another try would not help.
	isInvalid bool
	// isSame says that a replacement would differ only in its applied annotation.
	isSame bool
}

// Field is a place in a stored object. Name is that of a list item, such as a variable.
type Field struct {
	Path string `json:"path"`
	Name string `json:"name,omitempty"`
}

// Revision is a template that has changed since the object was made. Current is empty if it is gone.
// Applied is "partial" if the object has only a part of the template.
type Revision struct {
	Template string `json:"template"`
	Applied  string `json:"applied"`
	Current  string `json:"current,omitempty"`
}

// Change is one value that admission would set or remove.
type Change struct {
	Path    string `json:"path"`
	Removed bool   `json:"removed,omitempty"`
	// Value is JSON text. It is left out where it may be a secret.
	Value    string `json:"value,omitempty"`
	Template string `json:"template,omitempty"`
}

func (v *Verdict) clean() bool {
	return len(v.Missed)+len(v.Outdated) == 0 && !v.differs() && v.Unknown == "" && v.Failure == "" && v.Audit == ""
}

// differs reports whether a replacement is known to come out otherwise.
func (v *Verdict) differs() bool { return len(v.Changes)+len(v.Dropped) > 0 || v.Refusal != "" }

type templateKey struct{ namespace, name string }

// comparer compares stored objects with what one catalog would make of them.
type comparer struct {
	// pods lists the cluster's Pods. Without it, every workload is taken to have some that run.
	pods metadata.Getter
	// cluster reads owners and makes dry runs. Without it, only the object itself is evidence.
	cluster reader
	// saved has the cluster's own templates while catalog has an edit of them, and is otherwise nil.
	saved       *comparer
	catalog     *templates.Catalog
	lookUp      NamespaceLookup
	lookUpOwner OwnerLookup
	revisions   map[templateKey][]string // lowest layer first
}

func newComparer(catalog *templates.Catalog, lookUp NamespaceLookup) *comparer {
	c := &comparer{catalog: catalog, lookUp: lookUp, revisions: map[templateKey][]string{}}
	for _, info := range catalog.Templates() {
		key := templateKey{info.Namespace, info.Name}
		c.revisions[key] = append(c.revisions[key], info.Revision)
	}
	return c
}

func (c *comparer) verdict(ctx context.Context, object *jsontree.Node) *Verdict {
	return c.judge(ctx, object, false)
}

// verdictAfterPatch is the verdict on a patched object. Its applied annotation may be current by now,
// though the patch could not take back all that the old revision gave.
func (c *comparer) verdictAfterPatch(ctx context.Context, before, after *jsontree.Node) *Verdict {
	return c.judge(ctx, asCreated(after), len(c.outdatedIn(before)) > 0)
}

// outdatedIn returns the revisions on an object that are not current.
func (c *comparer) outdatedIn(object *jsontree.Node) (outdated []Revision) {
	namespace := object.At("metadata", "namespace").Text()
	for _, entry := range appliedEntries(object) {
		name, revision, _ := strings.Cut(strings.Clone(entry), "@")
		current := slices.Concat([]string{""}, c.revisions[templateKey{name: name}], c.revisions[templateKey{namespace, name}])
		if !slices.Contains(current[1:], revision) {
			outdated = append(outdated, Revision{name, revision, current[len(current)-1]})
		}
	}
	return outdated
}

func (c *comparer) judge(ctx context.Context, object *jsontree.Node, wasOutdated bool) *Verdict {
	result, err := c.catalog.Apply(ctx, templates.Request{Parsed: object, LookUpNamespace: c.lookUp, LookUpOwner: c.lookUpOwner})
	after := object
	if err == nil && result.Patch != nil {
		after, err = jsontree.Parse(result.Object())
	}
	if err != nil {
		return &Verdict{Refusal: err.Error()}
	}
	verdict, carried := &Verdict{Outdated: c.outdatedIn(object)}, appliedEntries(object)
	for _, entry := range appliedEntries(after) {
		replaces := func(old Revision) bool { return strings.HasPrefix(entry, old.Template+"@") }
		if !slices.Contains(carried, entry) && !slices.ContainsFunc(verdict.Outdated, replaces) {
			verdict.Missed = append(verdict.Missed, strings.Clone(entry))
		}
	}
	for _, change := range result.Changes() {
		if !changesLater(change.Path) && !isRecord(change.Path) {
			verdict.Changes = append(verdict.Changes, describe(object, after, change))
		}
	}
	mayHaveStopped := slices.ContainsFunc(carried, func(entry string) bool {
		return !slices.ContainsFunc(result.Applied, func(key string) bool { return path.Base(key) == nameOf(entry) })
	})
	// An object that has had no template and lacks values is out of date whatever its replacement shows.
	mayBeSame := len(verdict.Missed) > 0 && (len(carried) > 0 || len(verdict.Changes) == 0)
	// A copy of a sandbox's pod template can be older than the stamp, or than the sandbox's parameters.
	if len(verdict.Outdated) > 0 || wasOutdated || mayHaveStopped || mayBeSame || c.hasTemplatedSource(ctx, object) {
		c.compareWithReplacement(ctx, object, verdict, wasOutdated && len(verdict.Outdated) == 0)
	}
	// A file keeps its keys' order and a stored template does not, which must make no difference.
	slices.SortStableFunc(verdict.Changes, func(a, b *Change) int { return strings.Compare(a.Path, b.Path) })
	return verdict
}

func describe(object, after *jsontree.Node, change templates.Change) *Change {
	shown := &Change{Path: change.Path, Removed: change.Removed, Template: change.Template}
	if !change.Removed && !maybeSecret(object, change.Path) {
		shown.Value = valueAt(after, change.Path).String()
	}
	return shown
}

// maybeSecret reports whether the value at a pointer must not be shown. An env entry's name and
// reference may be, and of a Secret the labels and what says which templates it has.
func maybeSecret(object *jsontree.Node, pointer string) bool {
	if object.Get("kind").Text() == "Secret" {
		return pointer != appliedPointer && !strings.HasPrefix(pointer, "/metadata/labels/")
	}
	// A custom kind may have a map for its env, whose keys then stand where a list has positions.
	_, inEnv, isEnv := strings.Cut(pointer, "/env/")
	_, inEntry, _ := strings.Cut(inEnv, "/")
	return isEnv && inEntry != "name" && !strings.HasPrefix(inEntry, "valueFrom/")
}

func appliedEntries(object *jsontree.Node) []string {
	text := object.At("metadata", "annotations", v1alpha1.AppliedAnnotation).Text()
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

func valueAt(node *jsontree.Node, pointer string) *jsontree.Node {
	for _, token := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(node.Items()) {
			node = node.Items()[i]
		} else {
			node = node.Get(jsontree.UnescapeKey(token))
		}
	}
	return node
}

var appliedPointer = "/metadata/annotations/" + jsontree.EscapeKey(v1alpha1.AppliedAnnotation)

// laterPaths are what controllers are meant to change after creation, and our own annotations.
var laterPaths = []string{
	appliedPointer, "/metadata/annotations/" + jsontree.EscapeKey(v1alpha1.OverriddenAnnotation),
	"/metadata/finalizers", "/spec/schedulingGates", "/spec/replicas", "/spec/suspend",
}

func changesLater(pointer string) bool {
	return slices.ContainsFunc(laterPaths, func(path string) bool { return pointer == path || strings.HasPrefix(pointer, path+"/") })
}

// passedOver reports whether an object has finished, is on its way out, or mirrors a static Pod.
func passedOver(object *jsontree.Node) bool {
	if !object.At("metadata", "deletionTimestamp").IsNull() {
		return true
	}
	switch kube.KindOf(object).GroupKind() {
	case kube.Pod:
		phase := object.At("status", "phase").Text()
		return phase == "Succeeded" || phase == "Failed" || object.At("metadata", "annotations", kube.MirrorAnnotation) != nil
	case jobKind:
		return slices.ContainsFunc(object.At("status", "conditions").Items(), func(condition *jsontree.Node) bool {
			sort := condition.Get("type").Text()
			return (sort == "Complete" || sort == "Failed") && condition.Get("status").Text() == "True"
		})
	}
	return false
}

// asCreated takes away what an object gains after admission, which conditions and computed values
// did not see then.
func asCreated(object *jsontree.Node) *jsontree.Node {
	metadata := object.Get("metadata")
	for _, key := range []string{"uid", "resourceVersion", "creationTimestamp", "generation"} {
		metadata = metadata.With(key, nil)
	}
	if kube.ChosenName(object) != metadata.Get("name").Text() {
		metadata = metadata.With("name", nil) // The API server made it of generateName.
	}
	object = object.With("metadata", metadata).With("status", nil)
	if kube.KindOf(object).GroupKind() == kube.Pod {
		spec := object.Get("spec").With("ephemeralContainers", nil)
		pinned := func(entry *jsontree.Node) bool { return entry.At("fieldsV1", "f:spec", "f:nodeName") != nil }
		if !slices.ContainsFunc(metadata.Get("managedFields").Items(), pinned) {
			spec = spec.With("nodeName", nil) // the scheduler's
		}
		object = object.With("spec", spec)
	}
	// The engine takes an edited node for a template's work.
	return jsontree.MustParse(object.String())
}
