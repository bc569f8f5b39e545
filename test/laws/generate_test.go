package laws

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

const image = "app:1"

var choice = regexp.MustCompile(`<[^<>]*>`)

// generator draws mostly from one theme, so that what it makes collides.
type generator struct {
	*rand.Rand
	theme []string
}

func newGenerator(seed uint64, family int) generator {
	return generator{rand.New(rand.NewPCG(seed, uint64(family))), themes[family%len(themes)]}
}

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) pod() (tree, error) {
	spec := tree{"containers": []any{tree{"name": "app", "image": image}}}
	for _, name := range []string{"proxy", "setup"} {
		if g.IntN(3) == 0 {
			g.addContainer(spec, name, true)
		}
	}
	return g.withTraits(spec, 1+g.IntN(3))
}

func (g generator) template() (tree, error) {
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

func (g generator) addContainer(spec tree, name string, withImage bool) {
	container, list := tree{"name": name}, "containers"
	if withImage {
		container["image"] = image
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
func (g generator) withTraits(spec tree, themed int) (tree, error) {
	annotations := tree{}
	for i := range themed + g.IntN(3) {
		theme := g.theme
		if i >= themed {
			theme = pick(g, themes)
		}
		container := pick(g, containersOf(spec))
		text := choice.ReplaceAllStringFunc(pick(g, theme), func(options string) string {
			return pick(g, strings.Split(options[1:len(options)-1], "|"))
		})
		var trait tree
		if err := yaml.Unmarshal([]byte("{"+strings.ReplaceAll(text, "NAME", nameOf(container))+"}"), &trait); err != nil {
			return nil, fmt.Errorf("trait %s: %w", text, err)
		}
		blend(container, fields(trait["c"]))
		blend(annotations, fields(trait["annotations"]))
		if inits := items(spec["initContainers"]); len(inits) > 0 {
			blend(fields(pick(g, inits)), fields(trait["init"]))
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
			return encode(value)
		}
	}
	return encode(item)
}

func containersOf(spec tree) (containers []tree) {
	for _, container := range slices.Concat(items(spec["containers"]), items(spec["initContainers"])) {
		containers = append(containers, fields(container))
	}
	return containers
}

func nameOf(container tree) string {
	return strings.ReplaceAll(fmt.Sprint(container["name"]), "*", "any")
}

// podFrom makes the Pod whose validity stands for a template's.
func podFrom(template tree) tree {
	pod := clone(template)
	for i, container := range containersOf(fields(pod["spec"])) {
		if i > 0 && container["name"] == "*" {
			container["name"] = "any-init"
		}
		container["name"], container["image"] = nameOf(container), image
	}
	return pod
}
