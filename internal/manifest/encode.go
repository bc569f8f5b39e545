package manifest

import (
	"bytes"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// ToYAML writes a value as kubectl would, but with its keys in their own order. Characters that
// could steer a terminal are escaped.
func ToYAML(n *jsontree.Node) []byte {
	text, err := encodeNode(toNode(n))
	if err != nil {
		text = []byte(n.String() + "\n") // JSON is YAML too
	}
	// The encoder leaves some of them as they are, and stringNode has put those in double quotes.
	return []byte(printable.Document(string(text)))
}

func encodeNode(n *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(n); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func toNode(n *jsontree.Node) *yaml.Node {
	switch n.Kind() {
	case jsontree.Object:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, member := range n.Members() {
			node.Content = append(node.Content, stringNode(member.Key), toNode(member.Value))
		}
		return node
	case jsontree.Array:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range n.Items() {
			node.Content = append(node.Content, toNode(item))
		}
		return node
	case jsontree.String:
		return stringNode(n.Text())
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: n.String()}
	}
}

// misread matches what other YAML 1.1 readers take for no string: base 60, dates, "=" and "<<".
// It also matches text that a block scalar would not keep.
var misread = regexp.MustCompile(`^[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?$|^\d{4}-\d\d?-\d\d?($|[Tt ])|^(=|<<)$|^\s|[\x{85}\x{2028}\x{2029}]`)

func stringNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if tag, _ := resolvePlain(text); tag != "!!str" || misread.MatchString(text) || strings.HasSuffix(text, "\n\n") || printable.NeedsEscapes(text) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
