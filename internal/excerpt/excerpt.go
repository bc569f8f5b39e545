// Package excerpt keeps long texts from flooding messages.
package excerpt

import "strings"

const dots = "..."

// Of returns the text, or at most its first keep bytes, in whole characters, and three dots.
func Of(text string, keep int) string {
	if len(text) <= keep {
		return text
	}
	return strings.ToValidUTF8(text[:keep], "") + dots
}

// Within is Of for a limit that the dots count toward.
func Within(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Of(text, limit-len(dots))
}
