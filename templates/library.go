package templates

import (
	"embed"
	"io/fs"
	"sync"
)

const libraryPrefix = "builtin."

//go:embed library/*.yaml
var libraryFiles embed.FS

// library is the lowest layer of every catalog.
var library = sync.OnceValue(func() *Source {
	source := newSource()
	files, _ := fs.Glob(libraryFiles, "library/*.yaml") // the pattern is well formed
	for _, file := range files {
		data, err := libraryFiles.ReadFile(file)
		if err == nil {
			err = source.addFile(file, data)
		}
		if err != nil {
			panic(err) // the files are part of the program
		}
	}
	for _, d := range source.definitions {
		d.builtin = true
	}
	return source
})
