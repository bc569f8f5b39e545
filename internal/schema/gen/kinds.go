package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/version"

	"github.com/undercoat-dev/undercoat/internal/schema/record"
)

const (
	// oldestRelease is the minor version of the oldest Kubernetes whose alpha and beta APIs are kept.
	oldestRelease = 30
	// releasesPerStage is how long Kubernetes waits to deprecate a beta API, and then to remove it.
	releasesPerStage = 3
)

// kinds returns every creatable kind, by "Kind.group", and translates its types.
func (t *translator) kinds() (map[string]record.Kind, error) {
	found := map[string][]*declaration{}
	for _, p := range t.packages {
		for _, d := range p.types {
			if !d.creatable() {
				continue
			}
			group, ok := p.text("GroupName")
			if !ok {
				return nil, fmt.Errorf("%s has no GroupName", p.name)
			}
			key := strings.TrimSuffix(d.name+"."+group, ".")
			found[key] = append(found[key], d)
		}
	}
	kinds := map[string]record.Kind{}
	for key, versions := range found {
		slices.SortFunc(versions, func(a, b *declaration) int {
			return version.CompareKubeAwareVersionStrings(b.version(), a.version())
		})
		hasStableVersion := versions[0].stable()
		versions = slices.DeleteFunc(versions, func(d *declaration) bool { return d.longRemoved(hasStableVersion) })
		if len(versions) == 0 {
			continue
		}
		kind := record.Kind{Resource: plural(versions[0].name), Namespaced: !versions[0].markers.has("genclient:nonNamespaced")}
		for _, d := range versions {
			root, err := t.named(d)
			if err != nil {
				return nil, err
			}
			kind.Types = append(kind.Types, root.Is)
		}
		kinds[key] = kind
	}
	return kinds, nil
}

func (d *declaration) version() string {
	_, v, _ := strings.Cut(d.pkg.name, "/")
	return v
}

func (d *declaration) stable() bool {
	return !strings.Contains(d.version(), "alpha") && !strings.Contains(d.version(), "beta")
}

func (d *declaration) creatable() bool {
	m := d.markers
	if m.has("genclient:onlyVerbs") {
		return slices.Contains(strings.Split(m.get("genclient:onlyVerbs"), ","), "create")
	}
	// ComponentStatus has a full client, but the server only reads it.
	return m.has("genclient") && !m.has("genclient:noVerbs") && d.name != "ComponentStatus"
}

func (d *declaration) longRemoved(hasStableVersion bool) bool {
	if d.stable() {
		return false
	}
	for stagesLeft, stage := range []string{"removed", "deprecated", "introduced"} {
		release := d.markers.get("k8s:prerelease-lifecycle-gen:" + stage)
		if minor, err := strconv.Atoi(strings.TrimPrefix(release, "1.")); err == nil {
			return minor+stagesLeft*releasesPerStage <= oldestRelease
		}
	}
	// The oldest and the newest APIs both lack these markers. Only the oldest have a stable successor.
	return hasStableVersion
}

func plural(kind string) string {
	name := strings.ToLower(kind)
	switch {
	case name == "endpoints":
		return name
	case strings.HasSuffix(name, "s"):
		return name + "es"
	case strings.HasSuffix(name, "y"):
		return strings.TrimSuffix(name, "y") + "ies"
	}
	return name + "s"
}
