package controller

import (
	"errors"
	"maps"

	"github.com/undercoat-dev/undercoat/internal/chartconfig"
	"github.com/undercoat-dev/undercoat/templates"
)

// chartVersion is one value of the chart's templates, parsed. It does not change.
type chartVersion struct {
	value  chartconfig.Value
	byFile map[string]*templates.Source
	// unreadable is set if a file could not be parsed, or the ConfigMap is missing.
	unreadable error
}

// parseChart shares the unchanged files with another version, which may be nil, so that they are not compiled again.
func parseChart(value chartconfig.Value, other *chartVersion) *chartVersion {
	version := &chartVersion{value: value, byFile: map[string]*templates.Source{}}
	for _, file := range value.Files() {
		if other != nil && other.byFile[file] != nil && other.value[file] == value[file] {
			version.byFile[file] = other.byFile[file]
		} else if parsed, err := templates.Parse(chartconfig.Path(file), []byte(value[file])); err != nil {
			version.unreadable = errors.Join(version.unreadable, err)
		} else {
			version.byFile[file] = parsed
		}
	}
	return version
}

// holds reports whether there is a version, and it is a readable one of this value.
func (v *chartVersion) holds(value chartconfig.Value) bool {
	return v != nil && v.unreadable == nil && maps.Equal(v.value, value)
}

func (v *chartVersion) sources() []*templates.Source {
	var sources []*templates.Source
	for _, file := range v.value.Files() {
		sources = append(sources, v.byFile[file])
	}
	return sources
}
