package merge

import (
	"slices"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// splitEnv sets apart the fresh entries that refer to one of the upper list's, directly or through
// another fresh one. A $(NAME) expands only to an earlier entry, so those must go last.
func splitEnv(fresh []*jsontree.Node, upper map[string]bool) (first, last []*jsontree.Node) {
	var users map[string][]string
	var queue []string
	for _, entry := range fresh {
		name := entry.Get("name").Text()
		for used := range kube.References(entry.Get("value").Text()) {
			if users == nil {
				users = map[string][]string{}
			}
			users[used] = append(users[used], name)
			if upper[used] {
				queue = append(queue, name)
			}
		}
	}
	if len(queue) == 0 {
		return fresh, nil
	}
	late := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !late[name] {
			late[name] = true
			queue = append(queue, users[name]...)
		}
	}
	for _, entry := range fresh {
		if late[entry.Get("name").Text()] {
			last = append(last, entry)
		} else {
			first = append(first, entry)
		}
	}
	return slices.Clip(first), last
}
