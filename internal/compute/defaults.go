package compute

import "slices"

// readAsWritten are the parts of an object for which the webhook works out no defaults. Most have none. Resources
// do, but the library reads them for every sandbox, and working them out would more than double its time.
var readAsWritten = [][]string{
	{"object", "apiVersion"}, {"object", "kind"}, {"object", "metadata"}, {"item", "name"}, {"item", "image"},
	{"object", "spec", "resources"}, {"item", "resources"},
}

// ReadsDefaults reports whether an expression so far needs the API server's defaults of what templates add.
// It is false for a nil Compiler.
func (c *Compiler) ReadsDefaults() bool { return c != nil && c.readsDefaults }

func (p inputPath) needsDefaults() bool {
	if root := p.keys[0]; root != "object" && root != "item" {
		return false
	}
	return !slices.ContainsFunc(readAsWritten, func(part []string) bool {
		return len(part) <= len(p.keys) && slices.Equal(part, p.keys[:len(part)])
	})
}
