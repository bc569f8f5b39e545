package laws

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/test/laws/draw"
)

// tree is a JSON object. The judge shares no code with the engine, so that they share no mistake.
type tree = map[string]any

func fields(value any) tree {
	object, _ := value.(tree)
	return object
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return err.Error()
	}
	return string(data)
}

func decode(data []byte) (object tree, err error) {
	err = json.Unmarshal(data, &object)
	return object, err
}

func clone(object tree) tree { return fields(cloneValue(object)) }

func cloneValue(value any) any {
	switch value := value.(type) {
	case tree:
		copied := tree{}
		for key, child := range value {
			copied[key] = cloneValue(child)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, child := range value {
			copied[i] = cloneValue(child)
		}
		return copied
	}
	return value
}

func annotationsOf(pod tree) tree { return fields(fields(pod["metadata"])["annotations"]) }

// naming returns a Pod with this one's spec and annotations, which names these templates or none.
func naming(pod tree, names ...string) tree {
	annotations := clone(annotationsOf(pod))
	delete(annotations, "undercoat.dev/template")
	if len(names) > 0 {
		annotations["undercoat.dev/template"] = strings.Join(names, ", ")
	}
	metadata := tree{"name": "pod", "namespace": "default", "annotations": annotations}
	return tree{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": cloneValue(pod["spec"])}
}

// withoutDefaults drops the values that the API server would fill in just so.
func withoutDefaults(pod tree) tree {
	pod = clone(pod)
	drop := func(object tree) {
		maps.DeleteFunc(object, func(key string, value any) bool {
			onContainer := object["name"] != nil
			preset, ok := serverDefaults[key]
			return ok && preset == value && (key != "restartPolicy" || !onContainer)
		})
	}
	drop(fields(pod["spec"]))
	for _, container := range draw.Containers(fields(pod["spec"])) {
		drop(container)
		for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
			drop(fields(container[probe]))
		}
	}
	return pod
}

var tokenVolume = regexp.MustCompile(`^kube-api-access-.*`)

// normalized is a stored Pod less what depends on chance, or on when the server's plugins ran: the
// token volume's name, and the position of what they add.
func normalized(pod tree) tree {
	pod = naming(pod)
	delete(annotationsOf(pod), "undercoat.dev/applied")
	spec := fields(pod["spec"])
	lists := [][]any{items(spec["volumes"]), items(spec["tolerations"])}
	for _, container := range draw.Containers(spec) {
		lists = append(lists, items(container["volumeMounts"]))
	}
	rank := func(item any) int {
		// A template's toleration that replaces one of the server's takes its position.
		entry := fields(item)
		if entry["name"] == "kube-api-access" || entry["effect"] == "NoExecute" && strings.HasPrefix(fmt.Sprint(entry["key"]), "node.kubernetes.io/") {
			return 1 + strings.Count(fmt.Sprint(entry["key"]), "unreachable")
		}
		// ExtendedResourceToleration adds this one whenever it first sees the resource.
		if entry["key"] == "example.com/gpu" {
			return 3
		}
		return 0
	}
	for _, list := range lists {
		for _, item := range list {
			if tokenVolume.MatchString(fmt.Sprint(fields(item)["name"])) {
				fields(item)["name"] = "kube-api-access"
			}
		}
		slices.SortStableFunc(list, func(a, b any) int { return rank(a) - rank(b) })
	}
	return pod
}

// lost returns the path of a written value that the result lacks, or "". Lists keep their order.
func lost(path string, written, result any) string {
	switch written := written.(type) {
	case tree:
		for _, key := range slices.Sorted(maps.Keys(written)) {
			if where := lost(path+"/"+key, written[key], fields(result)[key]); where != "" {
				return where
			}
		}
	case []any:
		rest := items(result)
		for _, item := range written {
			at := slices.IndexFunc(rest, func(other any) bool { return lost("", item, other) == "" })
			if at < 0 {
				return path + ": an item changed, moved or went"
			}
			rest = rest[at+1:]
		}
	default:
		// The server does not store a false that is no pointer.
		if written != result && (written != false || result != nil) {
			return fmt.Sprintf("%s: %s became %s", path, encode(written), encode(result))
		}
	}
	return ""
}

// difference describes the first place where two values differ, or returns "".
func difference(path string, a, b any) string {
	switch {
	case fields(a) != nil && fields(b) != nil:
		both := maps.Clone(fields(a))
		maps.Copy(both, fields(b))
		for _, key := range slices.Sorted(maps.Keys(both)) {
			if where := difference(path+"/"+key, fields(a)[key], fields(b)[key]); where != "" {
				return where
			}
		}
	case len(items(a)) > 0 && len(items(a)) == len(items(b)):
		for i := range items(a) {
			if where := difference(fmt.Sprint(path, "/", i), items(a)[i], items(b)[i]); where != "" {
				return where
			}
		}
	case encode(a) != encode(b):
		return fmt.Sprintf("%s: %.200s against %.200s", path, encode(a), encode(b))
	}
	return ""
}

// podFrom makes the Pod whose validity stands for a template's.
func podFrom(template tree) tree {
	pod := clone(template)
	for i, container := range draw.Containers(fields(pod["spec"])) {
		if i > 0 && container["name"] == "*" {
			container["name"] = "any-init"
		}
		container["name"], container["image"] = draw.NameOf(container), draw.Image
	}
	return pod
}
