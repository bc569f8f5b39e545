package authorship

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// The API server runs its plugins, calls the webhooks, and then runs its plugins again. If that has
// changed the object, it calls the webhooks a last time, and no plugin runs after that.

// Call says which of the API server's calls a request is.
type Call uint8

// The calls.
const (
	// FirstCall also stands for an object that does not come from the API server at all.
	FirstCall Call = iota
	// EitherCall is for an object that was sent with the marks of an earlier admission.
	EitherCall
	LastCall
)

// LeftOut is a value that came too late for the plugins that would have to act on it.
type LeftOut struct {
	Template, Path, Reason string
}

func (a *Author) call() Call {
	if a.circumstances == nil {
		return FirstCall
	}
	return a.circumstances.Call()
}

func (a *Author) leaveOut(path kube.Path, value *jsontree.Node, reason string) {
	if origin := value.Origin(); origin != nil {
		if leftOut := (LeftOut{origin.Template, path.String(), reason}); !slices.Contains(a.LeftOut, leftOut) {
			a.LeftOut = append(a.LeftOut, leftOut)
		}
	}
}

// pluginInputs are the fields of a Pod's spec from which plugins derive others.
var pluginInputs = []string{"serviceAccountName", "serviceAccount", "priorityClassName", "runtimeClassName"}

// leaveOutLateInputs undoes, on the last call, a change to a field that only a plugin can follow up.
// An override of the account or the runtime class stays, since it may be what confines the Pod.
func (a *Author) leaveOutLateInputs(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	for _, key := range pluginInputs {
		value := spec.Get(key)
		if at.Kind() != kube.Pod.Kind || !changed(spec, key) || a.call() != LastCall {
			continue
		}
		if value.IsFromTemplate() || key == "priorityClassName" {
			a.leaveOut(path.With(key), value, "it came up only on the API server's last call, after the admission plugins that must act on it")
			spec = spec.With(key, spec.Base().Get(key))
		}
	}
	return spec
}

// keepAlwaysPull leaves the pull policies alone where AlwaysPullImages has set them back after the
// first call. That plugin refuses a Pod with any other policy.
func (a *Author) keepAlwaysPull(at kube.Shape, path kube.Path, spec *jsontree.Node) *jsontree.Node {
	const key = "imagePullPolicy"
	if at.Kind() != kube.Pod.Kind || !alwaysPulls(spec.Base()) || a.call() == FirstCall {
		return spec
	}
	return kube.EditContainers(spec, func(list string, container *jsontree.Node) *jsontree.Node {
		policy := container.Get(key)
		if !container.IsEdited() || !changed(container, key) || policy.Provenance() == jsontree.FromOverride {
			return container
		}
		a.leaveOut(slices.Concat(path, kube.Path{{Key: list}, {Item: container}, {Key: key}}), policy,
			"admission has set every container back to Always, as the plugin AlwaysPullImages does")
		return container.With(key, container.Base().Get(key))
	})
}

func alwaysPulls(spec *jsontree.Node) bool {
	differs := func(container *jsontree.Node) bool { return container.Get("imagePullPolicy").Text() != "Always" }
	return !slices.ContainsFunc(spec.Get("containers").Items(), differs) && !slices.ContainsFunc(spec.Get("initContainers").Items(), differs)
}

// WithoutPullSecrets takes a Pod after the first call's templates. If they gave it both an account and
// its only pull secrets, it returns the Pod without those, and otherwise nil. The ServiceAccount plugin
// copies the account's pull secrets only into an empty list, so the templates' must wait for the last call.
//
// It also removes the priority, which the Priority plugin puts back. That change makes sure of a
// last call, even for an account that adds nothing.
func (a *Author) WithoutPullSecrets(pod *jsontree.Node) *jsontree.Node {
	spec := pod.Get("spec")
	if !spec.IsEdited() || spec.Get("imagePullSecrets").Len() == 0 {
		return nil
	}
	// Two of Undercoat's webhook entries can select one Pod. The second call then has the marks of the last,
	// but the priority is still missing, which shows that the plugins have yet to run again.
	if spec.Base().Get("priority") == nil && spec.Base().Get("imagePullSecrets").Len() == 0 && a.call() == LastCall {
		return pod.With("spec", spec.With("imagePullSecrets", nil))
	}
	if !changed(spec, "serviceAccountName") {
		return nil
	}
	path := kube.Path{{Key: "spec"}}
	hasPluginsPriority := spec.Base().Get("priority") != nil && spec.Get("priority").IsOwn() && !a.sent(path.With("priority"))
	if a.call() != FirstCall || !a.hasManagedFields() || a.sent(path.With("imagePullSecrets")) || !hasPluginsPriority {
		return nil
	}
	return pod.With("spec", spec.With("imagePullSecrets", nil).With("priority", nil))
}
