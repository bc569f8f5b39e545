package importer

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/undercoat-dev/undercoat/internal/importer/draft"
)

// makeNamesDistinct adds a number to each name that is taken. Two policies of different kinds may share
// a name, but two templates may not, and a BaseTemplate may not have a cluster template's name either.
func makeNamesDistinct(conversions []draft.Conversion) {
	taken := map[string]sets.Set[string]{"": {}}
	// Cluster templates go first, so that each BaseTemplate can be held against all of them.
	for _, namespaced := range []bool{false, true} {
		for _, conversion := range conversions {
			for i := range conversion.Templates {
				template := &conversion.Templates[i]
				if (template.Namespace != "") != namespaced {
					continue
				}
				if taken[template.Namespace] == nil {
					taken[template.Namespace] = sets.New[string]()
				}
				template.Name = freeName(template.Name, taken[""], taken[template.Namespace])
				taken[template.Namespace].Insert(template.Name)
			}
		}
	}
}

func freeName(wanted string, inCluster, inNamespace sets.Set[string]) string {
	name := withSuffix(wanted, "")
	for number := 2; inCluster.Has(name) || inNamespace.Has(name); number++ {
		name = withSuffix(wanted, "-"+strconv.Itoa(number))
	}
	return name
}

// withSuffix shortens the name where the result would be too long for an object's.
func withSuffix(name, suffix string) string {
	if room := validation.DNS1123SubdomainMaxLength - len(suffix); len(name) > room {
		name = strings.TrimRight(name[:room], "-.")
	}
	return name + suffix
}
