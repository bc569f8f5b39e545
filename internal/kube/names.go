package kube

import (
	"strings"
	"unicode/utf8"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// The API server makes a name of at most LongestNamePrefix characters of generateName, followed by
// RandomNameLength of the RandomNameCharacters. It does so after admission.
const (
	LongestNamePrefix    = 58
	RandomNameLength     = 5
	RandomNameCharacters = "bcdfghjklmnpqrstvwxz2456789"
)

// ChosenName returns the name that the object's author chose: its generateName if the API server is
// going to make the name of that or has done so, and otherwise its name. So a new object and the stored
// one give the same answer. internal/registration has the same rule in CEL.
func ChosenName(object *jsontree.Node) string {
	metadata := object.Get("metadata")
	name, prefix := metadata.TextOf("name"), metadata.TextOf("generateName")
	if name == "" || isGenerated(name, prefix) {
		return prefix
	}
	return name
}

func isGenerated(name, prefix string) bool {
	cut := len(name) - RandomNameLength
	if cut <= 0 || strings.Trim(name[cut:], RandomNameCharacters) != "" || !strings.HasPrefix(prefix, name[:cut]) {
		return false
	}
	return utf8.RuneCountInString(name[:cut]) == min(utf8.RuneCountInString(prefix), LongestNamePrefix)
}
