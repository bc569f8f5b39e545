package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Files returns the file at path, whatever its name, or the .yaml, .yml and .json files beneath the
// folder at path, sorted. A leading ~ is the home folder. Hidden entries are skipped, and with them
// the ..data copies in a mounted ConfigMap. Links are followed, and each file is returned once.
func Files(path string) ([]string, error) {
	path, err := expandHome(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, explainPath(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	w := walker{seen: map[string]bool{}}
	w.follow(path)
	return w.files, errors.Join(w.faults...)
}

// ReadFile parses one file.
func ReadFile(file string) ([]*Document, error) { return readWith(Parse, file) }

// ReadObjects is [ReadFile] by the rules of [ParseObjects].
func ReadObjects(file string) ([]*Document, error) { return readWith(ParseObjects, file) }

func readWith(parse func(file string, data []byte) ([]*Document, error), file string) ([]*Document, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, explainPath(file, err)
	}
	return parse(file, data)
}

func expandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%s: %w; write the path in full", path, err)
	}
	return filepath.Join(home, path[1:]), nil
}

type walker struct {
	seen   map[string]bool // by resolved path
	files  []string
	faults []error
}

// follow visits what a path, which may be a link, leads to.
func (w *walker) follow(path string) {
	info, err := os.Stat(path)
	if err != nil {
		// A broken link matters only if it was meant to be a manifest.
		if HasExtension(path) || errors.Is(err, fs.ErrPermission) {
			w.faults = append(w.faults, explainPath(path, err))
		}
		return
	}
	w.visit(path, resolve(path), info.Mode())
}

func (w *walker) visit(path, resolved string, mode fs.FileMode) {
	isManifest := mode.IsRegular() && HasExtension(path)
	if !isManifest && !mode.IsDir() || w.seen[resolved] {
		return
	}
	if w.seen[resolved] = true; isManifest {
		w.files = append(w.files, path)
		return
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		w.faults = append(w.faults, explainPath(path, err))
	}
	// A server does this several times a second, so only links cost further system calls.
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case entry.Type().IsRegular():
			w.visit(filepath.Join(path, name), filepath.Join(resolved, name), entry.Type())
		default:
			w.follow(filepath.Join(path, name))
		}
	}
}

func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return path
}

// HasExtension reports whether a name ends as a manifest's does.
func HasExtension(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

func explainPath(path string, err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w; make it readable", path, err)
	}
	return fmt.Errorf("%s: %w; check the path", path, err)
}
