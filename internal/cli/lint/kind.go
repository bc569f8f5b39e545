// Package lint finds mistakes in an object from a file that would otherwise pass for "no template applies".
package lint

import (
	"fmt"
	"strings"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates"
)

// Kinds holds the built-in kinds, and those that a catalog's templates are for, by their names in lower case.
type Kinds map[string]runtimeschema.GroupKind

// KindsOf returns the kinds that are known beside a catalog.
func KindsOf(catalog *templates.Catalog) Kinds {
	known := catalog.SandboxKinds()
	for _, template := range catalog.Templates() {
		// A target whose CRD is missing may be the one that is misspelt.
		for _, target := range template.Targets {
			if target.Resource != "" {
				known = append(known, target.Kind)
			}
		}
	}
	for _, name := range append(schema.BuiltinKinds(), "List") {
		known = append(known, runtimeschema.ParseGroupKind(name))
	}
	kinds := Kinds{}
	for _, kind := range known {
		kinds[strings.ToLower(kind.String())] = kind
	}
	return kinds
}

// Check returns a warning if the object's kind differs from a known one only in case, and else "".
func (k Kinds) Check(object *jsontree.Node) string {
	written := kube.KindOf(object).GroupKind()
	known, found := k[strings.ToLower(written.String())]
	if !found || known.Kind == written.Kind {
		return ""
	}
	return fmt.Sprintf("kind: a cluster does not know %q, and no template is for it; write %s", written.Kind, known.Kind)
}
