package compile

import (
	"slices"
	"strconv"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// OpenSandbox does not merge the containers of its template file by name. It takes the mounts of one
// of them for the user's container, and ignores the rest. The functions here give a plain manifest
// the same mounts, so that the file works unchanged.

const (
	openSandboxGroup = "sandbox.opensandbox.io"
	// mainContainerName is what OpenSandbox's server calls the user's container.
	mainContainerName = "sandbox"
)

var openSandboxContainers = []string{"spec", "template", "spec", "containers"}

// PartialFor returns spec.template as it merges under this object.
func (t *Template) PartialFor(object *jsontree.Node) Partial {
	partial := t.Partial()
	if !t.mayBeOpenSandboxFile() || kube.KindOf(object).Group != openSandboxGroup {
		return partial
	}
	written, own := partial.Root.At(openSandboxContainers...), object.At(openSandboxContainers...)
	at, standIn := mainContainer(written)
	_, main := mainContainer(own)
	if main.Get("name") == nil || !isStandIn(standIn) {
		return partial
	}
	// Where a name pairs either container with another, the merge already knows what is meant.
	if indexByName(own, standIn.Get("name").Text()) >= 0 || indexByName(written, main.Get("name").Text()) >= 0 {
		return partial
	}

	onlyMounts := standIn.WithMembers([]jsontree.Member{
		{Key: "name", Value: jsontree.NewString(main.Get("name").Text()).WithOrigin(standIn.Origin())},
		{Key: "volumeMounts", Value: standIn.Get("volumeMounts")},
	})
	containers := slices.Clone(written.Items())
	containers[at] = onlyMounts
	return Partial{Root: partial.Root.WithAt(openSandboxContainers, written.WithItems(containers))}
}

// warnOfStandInWithImage is for an author who meant the container as a sidecar.
func (c *compiler) warnOfStandInWithImage() {
	if !c.template.mayBeOpenSandboxFile() {
		return
	}
	at, standIn := mainContainer(c.template.partial.Root.At(openSandboxContainers...))
	if isStandIn(standIn) && standIn.Get("image") != nil && standIn.Get("name").Text() != mainContainerName {
		c.warn(slices.Concat(templatePath, openSandboxContainers, []string{strconv.Itoa(at)}),
			"is not added to a BatchSandbox or a Pool, and its mounts go to the user's container, as in OpenSandbox: "+
				"delete its image, or to make it a sidecar, list a container named %s too", mainContainerName)
	}
}

func (t *Template) mayBeOpenSandboxFile() bool {
	return t.Definition.IsPlainManifest && (t.Definition.Kindless || t.Target.Group == openSandboxGroup)
}

// mainContainer picks from a list as OpenSandbox does: the one named sandbox, or else the first.
func mainContainer(containers *jsontree.Node) (at int, container *jsontree.Node) {
	if len(containers.Items()) == 0 {
		return 0, nil
	}
	at = max(0, indexByName(containers, mainContainerName))
	return at, containers.Items()[at]
}

// isStandIn reports whether the file's main container has mounts that only its name keeps from the user's.
func isStandIn(container *jsontree.Node) bool {
	return container.Get("volumeMounts").Len() > 0 && container.Get("name").Text() != kube.Star
}

func indexByName(containers *jsontree.Node, name string) int {
	return slices.IndexFunc(containers.Items(), func(container *jsontree.Node) bool { return container.Get("name").Text() == name })
}
