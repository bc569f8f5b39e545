package templates

import (
	"crypto/sha256"
	"errors"
	"maps"
	"os"

	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// loadedFile is what one file of a path held, with what was wrong in it.
type loadedFile struct {
	hash    [sha256.Size]byte
	content *Source
	err     error
}

// Load reads a file or a folder of YAML or JSON. Its errors name file and line, and come with
// what could be read. What is wrong inside a template is no error here: the catalog reports it as
// that template's [Problem].
func Load(path string) (*Source, error) { return load(path, nil) }

// Reload is [Load] of the path that the source came from. It parses only the files that have
// changed, and a [Compiler] then compiles only the templates that have. A source from [Parse] is
// returned as it is.
func (s *Source) Reload() (*Source, error) {
	if s.files == nil {
		return s, nil
	}
	return load(s.path, s.files)
}

func load(path string, earlier map[string]loadedFile) (*Source, error) {
	files, err := manifest.Files(path)
	if err != nil {
		return nil, err
	}
	source := newSource()
	source.path, source.files = path, make(map[string]loadedFile, len(files))
	var errs []error
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		loaded := earlier[file].holding(file, data)
		source.files[file], errs = loaded, append(errs, loaded.err, source.include(loaded.content))
	}
	return source, errors.Join(errs...)
}

// holding returns the file with this content. Templates that are as they were stay the same definitions.
func (f loadedFile) holding(file string, data []byte) loadedFile {
	hash := sha256.Sum256(data)
	if f.content != nil && f.hash == hash {
		return f
	}
	content, err := Parse(file, data)
	if f.content != nil {
		for i, d := range content.definitions {
			if earlier := f.content.byKey[d.key]; earlier != nil && earlier.layout.Same(d.layout) {
				content.definitions[i], content.byKey[d.key] = earlier, earlier
			}
		}
	}
	return loadedFile{hash, content, err}
}

func (s *Source) include(other *Source) error {
	s.crds, s.configMaps = append(s.crds, other.crds...), append(s.configMaps, other.configMaps...)
	maps.Copy(s.namespaces, other.namespaces)
	var errs []error
	for _, d := range other.definitions {
		errs = append(errs, s.define(d))
	}
	return errors.Join(errs...)
}
