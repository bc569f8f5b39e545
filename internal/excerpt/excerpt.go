// Package excerpt keeps long texts from flooding messages.
package excerpt

import "strings"

// Of returns the text, or at most its first keep bytes, in whole characters, and three dots.
func Of(text string, keep int) string {
	if len(text) <= keep {
		return text
	}
	return strings.ToValidUTF8(text[:keep], "") + "..."
}
