package kyverno

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// writes is what a change may set or remove. It errs towards too much.
type writes struct {
	fields []field
	// grown are the lists among them that may get a new item.
	grown []field
}

// computed takes the place of each action when a templateText is read for its shape.
const computed = "undercoat-computed"

func (c change) writes() writes {
	var w writes
	if c.template != nil {
		w.addPartial(nil, c.template)
	}
	for _, entry := range c.overrides {
		if entry.Template != nil {
			w.addPartial(nil, jsontree.MustParse(string(entry.Template.Raw)))
		}
		if entry.TemplateText != "" {
			w.addPartial(nil, shapeOf(entry.TemplateText))
		}
		for _, op := range entry.Patch {
			path, endsInItem := fieldOfPointer(op.Path), strings.HasSuffix(op.Path, "/-")
			if len(path) > 0 && path[len(path)-1] == eachItem {
				path, endsInItem = path[:len(path)-1], true
			}
			if op.Op != "test" {
				w.fields = append(w.fields, path)
			}
			if op.Op == "add" && endsInItem {
				w.grown = append(w.grown, path)
			}
		}
	}
	return w
}

func (w *writes) addPartial(at field, value *jsontree.Node) {
	isComputed := func(member jsontree.Member) bool { return strings.Contains(member.Key, computed) }
	switch {
	case value.Kind() == jsontree.Object && value.Len() > 0 && !slices.ContainsFunc(value.Members(), isComputed):
		for _, member := range value.Members() {
			w.addPartial(at.child(member.Key), member.Value)
		}
	case value.Kind() == jsontree.Array && value.Len() > 0:
		for _, item := range value.Items() {
			if !isForEveryItem(item) && item.TextOf("name") != computed {
				w.fields, w.grown = append(w.fields, at), append(w.grown, at)
				continue
			}
			for _, member := range item.Members() {
				if member.Key != "name" {
					w.addPartial(at.child(eachItem).child(member.Key), member.Value)
				}
			}
		}
	default:
		w.fields = append(w.fields, at)
	}
}

func isForEveryItem(item *jsontree.Node) bool { return item.TextOf("name") == kube.Star }

// shapeOf returns what a templateText gives if every branch is taken once. Where that is
// no plain document it returns nil, which counts as a write of the whole object.
func shapeOf(goTemplate string) *jsontree.Node {
	root, err := parseGoTemplate(goTemplate)
	if err != nil {
		return nil
	}
	documents, err := manifest.Parse("", []byte(printAll(root)))
	if err != nil || len(documents) != 1 {
		return nil
	}
	return documents[0].Root
}

func printAll(list *parse.ListNode) string {
	if list == nil {
		return ""
	}
	var out strings.Builder
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			out.Write(node.Text)
		case *parse.ActionNode:
			if len(node.Pipe.Decl) == 0 {
				out.WriteString(computed)
			}
		case *parse.IfNode:
			out.WriteString(printAll(node.List) + printAll(node.ElseList))
		case *parse.RangeNode:
			out.WriteString(printAll(node.List) + printAll(node.ElseList))
		case *parse.WithNode:
			out.WriteString(printAll(node.List) + printAll(node.ElseList))
		}
	}
	return out.String()
}
