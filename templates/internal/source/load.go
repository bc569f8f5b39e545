package source

import (
	"crypto/sha256"
	"errors"
	"os"

	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// loadedFile is what one file of a path held, with what was wrong in it.
type loadedFile struct {
	hash    [sha256.Size]byte
	content *Source
	err     error
}

// Load reads a file or a folder. The source is nil only if the path itself cannot be listed.
func Load(path string) (*Source, error) { return load(path, nil) }

// Reload reads the source's path again, and parses only the files that have changed. A source that
// did not come from [Load] is returned as it is.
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
		loaded := parseIfChanged(file, data, earlier[file])
		source.files[file] = loaded
		errs = append(errs, loaded.err, source.include(loaded.content))
	}
	return source, errors.Join(errs...)
}

// parseIfChanged keeps the earlier Definition of each template whose text is unchanged. The catalog
// knows a file's template by that pointer, so it is then not compiled again.
func parseIfChanged(file string, data []byte, earlier loadedFile) loadedFile {
	hash := sha256.Sum256(data)
	if earlier.content != nil && earlier.hash == hash {
		return earlier
	}
	content, err := Parse(file, data)
	if earlier.content != nil {
		for i, definition := range content.Definitions {
			if before := earlier.content.byKey[definition.Key]; before != nil && definition.ConfigMap == nil && before.layout.Same(definition.layout) {
				content.Definitions[i], content.byKey[definition.Key] = before, before
			}
		}
	}
	return loadedFile{hash: hash, content: content, err: err}
}
