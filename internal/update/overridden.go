package update

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
)

// OverriddenPath leads to the annotation that RecordOverridden writes.
var OverriddenPath = []string{"metadata", "annotations", v1alpha1.OverriddenAnnotation}

// maxFingerprints keeps the annotation under a kilobyte.
const maxFingerprints = 100

// RecordOverridden notes on a new object which of the author's values were overridden in fields that
// can never change. When the manifest is sent again after the override has been edited or deleted,
// nothing else could tell those values from a change by the author.
func RecordOverridden(written, result *jsontree.Node, shape kube.Shape) *jsontree.Node {
	fingerprints := overriddenIn(written)
	known := len(fingerprints)
	for _, replaced := range Replacements(written, result, shape) {
		mutability, at := kube.MutabilityOf(result, result), shape
		for _, step := range replaced.Path {
			key := step.Key
			if step.Item != nil {
				key, at = kube.Star, at.Item()
			} else {
				at = at.Field(key)
			}
			mutability = mutability.Child(key, at)
		}
		sum := fingerprint(replaced.Path, replaced.Before)
		isNew := !slices.Contains(fingerprints, sum) && len(fingerprints) < maxFingerprints
		if isNew && mutability.Change != kube.AnyChange && replaced.IsWritten {
			fingerprints = append(fingerprints, sum)
		}
	}
	if len(fingerprints) == known {
		return result
	}
	return result.WithAt(OverriddenPath, jsontree.NewString(strings.Join(fingerprints, " ")))
}

func overriddenIn(object *jsontree.Node) []string {
	return strings.Fields(object.At(OverriddenPath...).Text())
}

// fingerprint stands for one value in one field. It leaves list positions out, since templates move
// items. At three bytes it is too short to give a secret away, and long enough to tell two values apart.
func fingerprint(path kube.Path, value *jsontree.Node) string {
	var text []byte
	for _, step := range path {
		text = append(text, step.Key+step.Item.Get("name").Text()+"/"...)
	}
	sum := sha256.Sum256(append(text, value.String()...))
	return hex.EncodeToString(sum[:3])
}
