package compute

import (
	"cmp"
	"slices"
	"text/template/parse"
)

// inputPath leads to a value that an expression reads.
type inputPath struct {
	keys []string
	// fields counts the keys that are written as .a.b. The rest are a lookup's.
	fields int
}

// noteLookups finds the commands that take a map only to look up constant keys in it, as in
// index .object.metadata.labels "app". The rest of that map then need not be read.
func (w *walker) noteLookups(pipe *parse.PipeNode) {
	for i, cmd := range pipe.Cmds {
		name, ok := cmd.Args[0].(*parse.IdentifierNode)
		if !ok || w.known.lookup(name.Ident) != standard()[name.Ident] {
			continue
		}
		args := slices.Clip(cmd.Args[1:])
		if i == 1 && len(pipe.Cmds[0].Args) == 1 {
			args = append(args, pipe.Cmds[0].Args[0])
		} else if i > 0 {
			args = append(args, pipe.Cmds[i-1])
		}
		switch last := len(args) - 1; {
		case last >= 1 && (name.Ident == "index" || name.Ident == "get" || name.Ident == "hasKey"):
			w.lookups[args[0]] = constantKeys(args[1:])
		case last >= 2 && name.Ident == "dig":
			w.lookups[args[last]] = constantKeys(args[:last-1])
		}
	}
}

func constantKeys(args []parse.Node) (keys []string) {
	for _, arg := range args {
		key, ok := arg.(*parse.StringNode)
		if !ok || key.Text == hiddenKey {
			break
		}
		keys = append(keys, key.Text)
	}
	return keys
}

// outermost drops each path that lies under another.
func outermost(paths []inputPath) (kept []inputPath) {
	slices.SortFunc(paths, func(a, b inputPath) int { return cmp.Or(slices.Compare(a.keys, b.keys), a.fields-b.fields) })
	for _, path := range paths {
		if len(kept) > 0 {
			if above := kept[len(kept)-1].keys; len(above) <= len(path.keys) && slices.Equal(above, path.keys[:len(above)]) {
				continue
			}
		}
		kept = append(kept, path)
	}
	return kept
}
