package templates

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/suggest"
)

const (
	maxNames      = 16
	maxNameLength = 253 // of any object in Kubernetes
)

// names reads the annotations. A name given twice counts where it comes last.
func (a *admission) names() ([]string, error) {
	var names []string
	add := func(name string) {
		names = append(slices.DeleteFunc(names, func(n string) bool { return n == name }), name)
	}
	annotations := a.object.At("metadata", "annotations")
	for _, annotation := range a.catalog.settings.annotations {
		count := 0
		for name := range strings.SplitSeq(annotations.Get(annotation.Key).Text(), ",") {
			if name = strings.TrimSpace(name); name == "" {
				continue
			}
			if count++; count > maxNames {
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
	for _, name := range a.use {
		add(name)
	}
	return names, nil
}

// namedTemplates returns the templates that the object names, lowest first.
func (a *admission) namedTemplates() ([]placed, error) {
	names, err := a.names()
	if err != nil {
		return nil, a.unlessExcused(nil, err)
	}
	var named []placed
	for _, name := range names {
		t := a.catalog.lookup(a.namespace, name)
		p, err := a.place(name, t)
		if err = a.unlessExcused(t, err); err != nil {
			return nil, err
		}
		if p.template == nil {
			a.excused = true
			continue
		}
		if crossed, err := a.fenceAgainst(t, false); err != nil {
			return nil, err
		} else if crossed != nil {
			return nil, fmt.Errorf("template %q cannot be used here: %s", name, crossed.refusal(a.homeNamespace()))
		}
		named = append(named, p)
	}
	return named, nil
}

// place finds where in the object a template goes. It may go nowhere, with a warning.
func (a *admission) place(name string, t *template) (placed, error) {
	if t == nil {
		return placed{}, &UnknownTemplateError{name, suggest.Nearest(name, a.catalog.namesIn(a.namespace))}
	}
	switch {
	case t.forPods && a.kind != kube.Pod && a.podTemplateAt == nil && a.hint(name):
		return placed{}, nil
	case !t.ready():
		return placed{}, notReadyError{t}
	case t.forPods && a.podTemplateAt != nil:
		if a.object.At(a.podTemplateAt...).Kind() != jsontree.Object {
			a.result.warn("template %q is not applied: this %s has no pod template at %s; name it on the pool instead",
				name, a.kind.Kind, strings.Join(a.podTemplateAt, "."))
			return placed{}, nil
		}
		return placed{t, a.podTemplateAt}, nil
	case t.kindless:
		if problems := t.checkTemplate(a.shape); len(problems) > 0 {
			return placed{}, fmt.Errorf("template %q does not fit a %s: %s", name, a.kind.Kind, summarize(problems))
		}
	case t.target != a.kind:
		return placed{}, fmt.Errorf("template %q targets %s, and this is a %s: name a template for that kind", name, t.target, a.kind)
	}
	return placed{template: t}, nil
}

// hint says where the annotation goes, if the object holds a pod template.
func (a *admission) hint(name string) bool {
	at := a.firstPodTemplate()
	if _, copied := kube.ControllerOf(a.object); at != "" && !copied {
		a.result.warn("template %q is for Pods and does nothing on a %s's own metadata: move the annotation to %s.metadata.annotations",
			name, a.kind.Kind, at)
	}
	return at != ""
}

func (a *admission) firstPodTemplate() (at string) {
	kube.EditPodTemplates(a.object, func(path []string, template *jsontree.Node) *jsontree.Node {
		if at == "" {
			at = strings.ReplaceAll(strings.Join(path, "."), "."+kube.Star, "[*]")
		}
		return template
	})
	return at
}

// unlessExcused drops the refusal of an object whose annotation is not its author's doing, or is
// merely in the wrong place.
func (a *admission) unlessExcused(t *template, err error) error {
	if err == nil {
		return nil
	}
	owner, owned := kube.ControllerOf(a.object)
	switch {
	case a.kind == kube.Pod:
		// Controllers copy a sandbox's annotations to its Pod.
		forOwner := t != nil && (t.target == owner || t.kindless && a.catalog.settings.sandboxes[owner] != nil)
		if owned && forOwner && owner != kube.Pod {
			return nil
		}
	case a.podTemplateAt != nil:
		if owned && t != nil && t.target != kube.Pod && t.target != a.kind {
			return nil
		}
	case owned && (t == nil || t.target != a.kind):
		return nil
	case !a.catalog.targeted[a.kind] && a.firstPodTemplate() != "":
		a.result.warn("the annotation does nothing on a %s's own metadata, a Pod template goes in %s.metadata.annotations; also, %v",
			a.kind.Kind, a.firstPodTemplate(), err)
		return nil
	}
	return err
}
