package conflict

import (
	"strings"
	"testing"
)

func TestWhetherRequirementsOfOneLabelCanAllHold(t *testing.T) {
	for text, want := range map[string]bool{
		"In a b, In b c":           true,
		"In a b, NotIn a, NotIn b": false,
		"NotIn a, DoesNotExist":    true,
		"Exists, DoesNotExist":     false,
		"Exists, NotIn a":          true,
		"Gt 1, Lt 3":               true,
		"Gt 1, Lt 2":               false,
		"Gt 1, Lt 3, NotIn 2":      false,
		"Gt 1, In a":               false,
		"Gt 1, In 1 2":             true,
		"Lt 0":                     false,
		"Gt many":                  false,
		"Gt 9223372036854775807":   false,
		"Lt -9223372036854775808":  false,
	} {
		var all []requirement
		for written := range strings.SplitSeq(text, ", ") {
			words := strings.Fields(written)
			all = append(all, requirement{words[0], words[1:]})
		}
		if got := canAllHold(all); got != want {
			t.Errorf("%s: got %t, want %t", text, got, want)
		}
	}
}
