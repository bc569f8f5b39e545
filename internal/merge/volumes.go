package merge

import (
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/kube/authorship"
)

var containerLists = []string{"initContainers", "containers", "ephemeralContainers"}

// volumeUses are the lists of a container whose items name a volume.
var volumeUses = []struct {
	list string
	// name leads from an item to the volume's name.
	name []string
	// path is the key that says where the volume appears in the container, if it does.
	path string
}{
	{list: "volumeMounts", name: []string{"name"}, path: "mountPath"},
	{list: "volumeDevices", name: []string{"name"}, path: "devicePath"},
	{list: "env", name: []string{"valueFrom", "fileKeyRef", "volumeName"}},
}

// separateVolumes finds the templates' volumes that only happen to share a name with one of the
// author's, and adds each to the merged pod spec under a new name. Without that, a sidecar that mounts
// its own "config" would get the author's.
func (m *merger) separateVolumes(merged *jsontree.Node, shape kube.Shape) *jsontree.Node {
	if merged == m.pod.own || m.pod.own == nil {
		return merged
	}
	merged = m.withDebugMountsRenamed(merged)
	clashing := m.clashingVolumes(shape.Field("volumes").Item())
	if len(clashing) == 0 {
		return merged
	}
	newNames := map[string]string{}
	for _, volume := range clashing {
		newNames[volume.TextOf("name")] = renamedVolume(volume.TextOf("name"))
	}
	renamed, used := withUsesRenamed(merged, containerLists, newNames)

	// The merge has added the template's volume under its old name if the author's is a claim template.
	present := map[string]bool{}
	volumes := slices.DeleteFunc(slices.Clone(merged.Get("volumes").Items()), func(volume *jsontree.Node) bool {
		present[volume.TextOf("name")] = true
		return volume.IsFromTemplate() && newNames[volume.TextOf("name")] != ""
	})
	for _, volume := range clashing {
		// Adding only a volume that is used keeps a second pass, which adds no mount, from adding one.
		if name := volume.TextOf("name"); used[name] && !present[newNames[name]] {
			volumes = append(volumes, withText(volume, []string{"name"}, newNames[name]))
		}
	}
	switch own := m.pod.own.Get("volumes"); {
	case slices.Equal(volumes, own.Items()):
		return renamed.With("volumes", own)
	case merged.Get("volumes").IsNull():
		return renamed.With("volumes", jsontree.NewArray(volumes...).WithOrigin(volumes[0].Origin()))
	}
	return renamed.With("volumes", merged.Get("volumes").WithItems(volumes))
}

// clashingVolumes returns the templates' volumes that have content, and whose name the author has
// given to a different volume and mounts where no template does. Any other volume of the author's is
// meant to take the template's place.
func (m *merger) clashingVolumes(shape kube.Shape) []*jsontree.Node {
	volumes := m.templateVolumesWithContent()
	if len(volumes) == 0 {
		return nil
	}
	byName := make(map[string]*jsontree.Node, len(volumes))
	for _, volume := range volumes {
		byName[volume.TextOf("name")] = volume
	}
	differs := map[string]bool{}
	for _, own := range m.pod.own.Get("volumes").Items() {
		if name := own.TextOf("name"); byName[name] != nil && own.IsOwn() && !shape.Same(own, byName[name]) {
			differs[name] = true
		}
	}
	for _, name := range m.claimedVolumes() {
		if byName[name] != nil {
			differs[name] = true
		}
	}
	if len(differs) == 0 {
		return nil
	}

	ofTemplates := m.templateMounts()
	mountedElsewhere := map[string]bool{}
	for container := range containersOf(m.pod.own) {
		for item, at := range mountsOf(container) {
			if differs[at.volume] && item.IsOwn() && !ofTemplates[at] {
				mountedElsewhere[at.volume] = true
			}
		}
	}
	return slices.DeleteFunc(volumes, func(volume *jsontree.Node) bool { return !mountedElsewhere[volume.TextOf("name")] })
}

// templateVolumesWithContent returns the highest template's volume of each name, unless it starts empty.
func (m *merger) templateVolumesWithContent() []*jsontree.Node {
	var volumes []*jsontree.Node
	seen := map[string]bool{}
	for _, p := range m.pod.parts {
		if p.partial.ReplaceLists && m.pod.own.Get("volumes").Len() > 0 {
			continue
		}
		for _, volume := range p.node.Get("volumes").Items() {
			// A volume with nothing but a name is an emptyDir too.
			name, isEmpty := volume.TextOf("name"), volume.Get("emptyDir") != nil || volume.Len() == 1
			if !seen[name] && !isEmpty {
				volumes = append(volumes, volume)
			}
			seen[name] = true
		}
	}
	return volumes
}

// claimedVolumes returns the volumes that a controller will add to the Pod from claim templates.
func (m *merger) claimedVolumes() []string {
	// The claim templates stand beside the pod template, two steps above the pod spec.
	if m.pod.depth < 2 {
		return m.claimed
	}
	return kube.ClaimedVolumes(authorship.Follow(m.object, m.path[:m.pod.depth-2]))
}

// mount is a volume at a path in some container, as a directory or as a device.
type mount struct{ volume, path string }

// templateMounts returns all mounts that the templates have, whether or not they reach a container.
func (m *merger) templateMounts() map[mount]bool {
	mounts := map[mount]bool{}
	add := func(container *jsontree.Node) {
		for _, at := range mountsOf(container) {
			mounts[at] = true
		}
	}
	for _, p := range m.pod.parts {
		for container := range containersOf(p.node) {
			add(container)
			for _, variant := range p.partial.Variants[container] {
				add(variant)
			}
		}
	}
	return mounts
}

func containersOf(spec *jsontree.Node) iter.Seq[*jsontree.Node] {
	return slices.Values(slices.Concat(spec.Get("initContainers").Items(), spec.Get("containers").Items()))
}

// mountsOf yields a container's mounts and devices.
func mountsOf(container *jsontree.Node) iter.Seq2[*jsontree.Node, mount] {
	return func(yield func(*jsontree.Node, mount) bool) {
		for _, use := range volumeUses {
			if use.path == "" {
				continue
			}
			for _, item := range container.Get(use.list).Items() {
				if !yield(item, mount{volume: item.At(use.name...).Text(), path: strings.TrimSuffix(item.TextOf(use.path), "/")}) {
					return
				}
			}
		}
	}
}

// withDebugMountsRenamed lets a debug container's mounts follow the volumes that got a new name when
// the Pod was created.
func (m *merger) withDebugMountsRenamed(merged *jsontree.Node) *jsontree.Node {
	containers := merged.Get("ephemeralContainers")
	if !containers.IsEdited() {
		return merged
	}
	volumes, newNames := map[string]bool{}, map[string]string{}
	for _, volume := range merged.Get("volumes").Items() {
		volumes[volume.TextOf("name")] = true
	}
	for name := range volumes {
		if newName := renamedVolume(name); volumes[newName] {
			newNames[name] = newName
		}
	}
	renamed, _ := withUsesRenamed(merged, []string{"ephemeralContainers"}, newNames)
	return renamed
}

// withUsesRenamed renames the volumes in what templates gave to the containers of these lists.
// It also returns the old names that it found.
func withUsesRenamed(spec *jsontree.Node, lists []string, newNames map[string]string) (*jsontree.Node, map[string]bool) {
	used := map[string]bool{}
	rename := func(_ int, container *jsontree.Node) *jsontree.Node {
		for _, use := range volumeUses {
			container = container.With(use.list, container.Get(use.list).MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
				if !item.IsFromTemplate() {
					return item
				}
				name := item.At(use.name...).Text()
				if newNames[name] == "" {
					return item
				}
				used[name] = true
				return withText(item, use.name, newNames[name])
			}))
		}
		return container
	}
	for _, list := range lists {
		spec = spec.With(list, spec.Get(list).MapItems(rename))
	}
	return spec, used
}

// withText replaces a string in a template's value, and keeps the record of where it was written.
func withText(node *jsontree.Node, path []string, text string) *jsontree.Node {
	return node.WithAt(path, jsontree.NewString(text).WithOrigin(node.At(path...).Origin()))
}

// renamedVolume returns the name that a template's volume gets beside the author's. It depends on
// the old name alone, so that no later pass, revision or update changes it. Stored objects hold it.
func renamedVolume(name string) string {
	suffix := "-undercoat"
	if len(name)+len(suffix) <= validation.DNS1123LabelMaxLength {
		return name + suffix
	}
	// The checksum keeps apart two long names that start alike.
	suffix = fmt.Sprintf("-%08x%s", crc32.ChecksumIEEE([]byte(name)), suffix)
	return name[:validation.DNS1123LabelMaxLength-len(suffix)] + suffix
}
