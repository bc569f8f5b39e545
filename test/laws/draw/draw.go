// Package draw makes seeded Pods and templates that tend to collide. The laws test and hack/compare share it.
package draw

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// Image is that of every container.
const Image = "app:1"

// tree is a JSON object.
type tree = map[string]any

func fields(value any) tree {
	object, _ := value.(tree)
	return object
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

var choice = regexp.MustCompile(`<[^<>]*>`)

// Generator draws mostly from one theme, so that what it makes collides.
type Generator struct {
	*rand.Rand
	theme []string
}

// New returns a Generator. The family picks its theme.
func New(seed uint64, family int) Generator {
	return Generator{rand.New(rand.NewPCG(seed, uint64(family))), themes[family%len(themes)]}
}

// Pick returns one of the values.
func Pick[T any](g Generator, from []T) T { return from[g.IntN(len(from))] }

// Pod returns the spec and annotations of a Pod, which may be invalid.
func (g Generator) Pod() (map[string]any, error) {
	spec := tree{"containers": []any{tree{"name": "app", "image": Image}}}
	for _, name := range []string{"proxy", "setup"} {
		if g.IntN(3) == 0 {
			g.addContainer(spec, name, true)
		}
	}
	return g.withTraits(spec, 1+g.IntN(3))
}

// Template returns a partial Pod.
func (g Generator) Template() (map[string]any, error) {
	spec := tree{}
	for _, list := range []string{"containers", "initContainers"} {
		if list == "containers" || g.IntN(2) == 0 {
			spec[list] = []any{tree{"name": "*"}}
		}
	}
	for _, name := range []string{"app", "proxy", "setup"} {
		if g.IntN(3) == 0 {
			g.addContainer(spec, name, g.IntN(3) > 0)
		}
	}
	return g.withTraits(spec, 2+g.IntN(4))
}

// AddTraits gives a Pod or a template at least one more trait of the theme. It returns the same spec,
// and only the annotations that it adds.
func (g Generator) AddTraits(spec map[string]any) (map[string]any, error) {
	return g.withTraits(spec, 1)
}

func (g Generator) addContainer(spec tree, name string, withImage bool) {
	container, list := tree{"name": name}, "containers"
	if withImage {
		container["image"] = Image
	}
	// Now and then a name is in the other list, where it is taken.
	if (name == "setup") != (g.IntN(4) == 0) {
		list = "initContainers"
		if g.IntN(2) == 0 {
			container["restartPolicy"] = "Always"
		}
	}
	spec[list] = append(items(spec[list]), container)
}

// withTraits adds some traits of the theme, and up to two of any.
func (g Generator) withTraits(spec tree, themed int) (tree, error) {
	annotations := tree{}
	for i := range themed + g.IntN(3) {
		theme := g.theme
		if i >= themed {
			theme = Pick(g, themes)
		}
		container := Pick(g, Containers(spec))
		text := choice.ReplaceAllStringFunc(Pick(g, theme), func(options string) string {
			return Pick(g, strings.Split(options[1:len(options)-1], "|"))
		})
		var trait tree
		if err := yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "NAME", NameOf(container))+"}"), &trait); err != nil {
			return nil, fmt.Errorf("trait %s: %w", text, err)
		}
		blend(container, fields(trait["c"]))
		blend(annotations, fields(trait["annotations"]))
		if inits := items(spec["initContainers"]); len(inits) > 0 {
			blend(fields(Pick(g, inits)), fields(trait["init"]))
		}
		delete(trait, "c")
		delete(trait, "init")
		delete(trait, "annotations")
		blend(spec, trait)
	}
	if len(annotations) == 0 {
		return tree{"spec": spec}, nil
	}
	return tree{"metadata": tree{"annotations": annotations}, "spec": spec}, nil
}

// blend adds a trait's fields. What is there stays, and alternatives are not mixed.
func blend(into, trait tree) {
	for key, value := range trait {
		switch present := into[key].(type) {
		case nil:
			into[key] = value
		case tree:
			if !strings.HasSuffix(key, "Probe") && !strings.HasSuffix(key, "Profile") && key != "lifecycle" {
				blend(present, fields(value))
			}
		case []any:
			for _, item := range items(value) {
				if !slices.ContainsFunc(present, func(other any) bool { return identity(other) == identity(item) }) {
					into[key] = append(items(into[key]), item)
				}
			}
		}
	}
}

func identity(item any) string {
	for _, key := range []string{"mountPath", "devicePath", "containerPort", "name", "key", "resourceName", "topologyKey"} {
		if value, ok := fields(item)[key]; ok {
			item = value
			break
		}
	}
	text, _ := json.Marshal(item) // it was read from YAML as JSON
	return string(text)
}

// Containers returns the containers of a pod spec, then its init containers.
func Containers(spec map[string]any) (containers []map[string]any) {
	for _, container := range slices.Concat(items(spec["containers"]), items(spec["initContainers"])) {
		containers = append(containers, fields(container))
	}
	return containers
}

// NameOf returns a container's name, with a valid one in place of a star.
func NameOf(container tree) string {
	return strings.ReplaceAll(fmt.Sprint(container["name"]), "*", "any")
}
