package mutate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/suggest"
	"github.com/undercoat-dev/undercoat/templates/internal/catalog"
	"github.com/undercoat-dev/undercoat/templates/internal/source"
)

const (
	maxNames = 16
	// maxNameLength is that of any object in Kubernetes.
	maxNameLength = 253
)

// namedTemplates returns the templates that the object names, lowest first.
func (a *admission) namedTemplates() ([]placedEntry, error) {
	names, err := a.namesIn(a.object)
	if err != nil && !a.toleratesBadName(nil, err) {
		return nil, err
	}
	var named []placedEntry
	for _, name := range names {
		entry := a.lookup(name)
		if entry != nil && a.counts != nil && !a.counts(entry, true) {
			continue
		}
		at, applies, err := a.place(name, entry)
		if applies {
			err = a.checkUsable(name, entry)
		} else if err != nil && a.toleratesBadName(entry, err) {
			err = nil
		}
		if err != nil && !slices.Contains(a.namedBefore, name) {
			return nil, err
		}
		if applies && err == nil {
			named = append(named, placedEntry{entry: entry, at: at})
		} else {
			a.ignoredAName = true
		}
	}
	return named, nil
}

// lookup returns what a name means for the object's namespace and kind, or nil.
func (a *admission) lookup(name string) *catalog.Entry {
	return a.catalog.Lookup(a.namespace, name).For(a.kind)
}

func (a *admission) checkUsable(name string, entry *catalog.Entry) error {
	unmet, err := a.unmetUsableIn(entry, nil)
	if unmet != nil {
		return fmt.Errorf("template %q cannot be used here: %s", name, describeUsableIn(unmet, a.selectedNamespace()))
	}
	return err
}

// namesIn reads an object's annotations. A name that is given twice counts where it comes last.
func (a *admission) namesIn(object *jsontree.Node) ([]string, error) {
	var names []string
	add := func(name string) {
		names = append(slices.DeleteFunc(names, func(earlier string) bool { return earlier == name }), name)
	}
	annotations := object.At(annotationsPath...)
	for _, annotation := range a.engine.Annotations {
		count := 0
		for name := range strings.SplitSeq(annotations.Get(annotation.Key).Text(), ",") {
			name = strings.TrimSpace(name)
			if name == "" {
				continue
			}
			count++
			if count > maxNames {
				return nil, fmt.Errorf("the annotation %s is over the limit of %d names: gather them in one template", annotation.Key, maxNames)
			}
			if len(name) > maxNameLength {
				return nil, fmt.Errorf("the annotation %s holds a name of over %d characters: separate names with commas", annotation.Key, maxNameLength)
			}
			if ok, _ := path.Match(annotation.Glob, name); !ok && annotation.Glob != "" {
				return nil, fmt.Errorf("template %q cannot be named in the annotation %s, which allows only %s", name, annotation.Key, annotation.Glob)
			}
			add(name)
		}
	}
	for _, name := range a.request.Use {
		add(name)
	}
	return names, nil
}

// place finds where in the object a named template goes. It may go nowhere, with a warning.
func (a *admission) place(name string, entry *catalog.Entry) (at []string, applies bool, err error) {
	if entry == nil {
		return nil, false, &UnknownTemplateError{Name: name, Nearest: suggest.Nearest(name, a.catalog.NamesIn(a.namespace))}
	}
	t, isSandbox := entry.Template, a.podTemplateAt != nil
	if t.ForPods && a.kind != kube.Pod && !isSandbox {
		if podTemplate := a.firstPodTemplate(); podTemplate != "" {
			a.hintAtPodTemplate(name, podTemplate)
			return nil, false, nil
		}
		if a.hintAtDeadEnd(fmt.Sprintf("template %q", name)) {
			return nil, false, nil
		}
	}
	switch {
	case !entry.Ready():
		return nil, false, &NotReadyError{Name: entry.Key.Name, Problems: entry.Problems}
	case t.ForPods && isSandbox:
		if a.object.At(a.podTemplateAt...).Kind() != jsontree.Object {
			a.result.warn("template %q is not applied: this %s has no pod template at %s; name it on the pool instead",
				name, a.kind.Kind, strings.Join(a.podTemplateAt, "."))
			return nil, false, nil
		}
		if kube.TakesPodsFromPool(a.object) {
			a.result.warn("template %q is not applied: this %s takes its Pods from a pool (spec.poolRef is set); name it on the pool instead",
				name, a.kind.Kind)
			return nil, false, nil
		}
		return a.podTemplateAt, true, nil
	case t.Definition.Kindless:
		if problems := t.CheckAgainst(a.shape); len(problems) > 0 {
			return nil, false, fmt.Errorf("template %q does not fit a %s: %s", name, a.kind.Kind, source.Summarize(problems))
		}
	case t.Target != a.kind:
		return nil, false, fmt.Errorf("template %q targets %s, and this is a %s: name a template for that kind", name, entry.SpellTargets(), a.kind)
	}
	return nil, true, nil
}

// hintAtPodTemplate tells the author of a workload where the annotation goes. An object that a
// controller made has no author to tell.
func (a *admission) hintAtPodTemplate(name, podTemplate string) {
	if _, hasController := kube.ControllerOf(a.object); !hasController {
		a.result.warn("template %q is for Pods and does nothing on a %s's own metadata: move the annotation to %s.metadata.annotations",
			name, a.kind.Kind, podTemplate)
	}
}

// firstPodTemplate returns the path of a pod template inside the object, or "" if it has none.
func (a *admission) firstPodTemplate() string {
	var first string
	kube.EditPodTemplates(a.object, func(path []string, template *jsontree.Node) *jsontree.Node {
		if first == "" {
			first = strings.ReplaceAll(strings.Join(path, "."), "."+kube.Star, "[*]")
		}
		return template
	})
	return first
}

// toleratesBadName reports whether the object may pass although its annotation cannot be followed.
// The entry is what the name means, and nil if there is no such template.
//
// Controllers copy annotations to the objects that they make: a Deployment's to its ReplicaSets, and a
// sandbox's to its Pod. Refusing such a copy would stop a rollout over a name that was meant for the owner.
func (a *admission) toleratesBadName(entry *catalog.Entry, fault error) bool {
	owner, hasController := kube.ControllerOf(a.object)
	if a.kind == kube.Pod {
		// A Pod must never start without a template that it names, so only its owner's are tolerated.
		return hasController && owner != kube.Pod && entry != nil && a.isMeantFor(entry, owner)
	}
	if a.podTemplateAt != nil {
		// The same goes for a sandbox, which can name both its own templates and those for Pods.
		return hasController && entry != nil && entry.Template.Target != kube.Pod && entry.Template.Target != a.kind
	}
	if hasController && (entry == nil || entry.Template.Target != a.kind) {
		return true
	}
	// No template could be meant for a kind that none targets, so the annotation is merely misplaced.
	if podTemplate := a.firstPodTemplate(); podTemplate != "" && !a.catalog.Targets(a.kind) {
		a.result.warn("the annotation does nothing on a %s's own metadata, a Pod template goes in %s.metadata.annotations; also, %v",
			a.kind.Kind, podTemplate, fault)
		return true
	}
	return !a.catalog.Targets(a.kind) && a.hintAtDeadEnd("the annotation that names templates")
}

func (a *admission) isMeantFor(entry *catalog.Entry, owner runtimeschema.GroupKind) bool {
	if entry.Template.Target == kube.Pod && !entry.Template.Definition.Kindless {
		// The template is for this Pod, whatever other kinds it has.
		return false
	}
	ownerIsSandbox := a.catalog.Settings().Sandboxes[owner] != nil
	return entry.For(owner).Template.Target == owner || entry.Template.Definition.Kindless && ownerIsSandbox
}
