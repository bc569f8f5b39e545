// Package chartconfig is the format of the two ConfigMaps behind the chart's `templates` value. Helm
// writes the value into the first, one file for each template. The replicas keep the last good value
// in the second, where a new replica and the commands can find it.
package chartconfig

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/undercoat-dev/undercoat/internal/excerpt"
	"github.com/undercoat-dev/undercoat/internal/manifest"
)

// ImageAnnotation is on the first ConfigMap. It names the image that the same release runs.
const ImageAnnotation = "undercoat.dev/image"

// ReadConfigMapsAnnotation is on the first ConfigMap too. It holds that release's readConfigMaps, as
// NAMESPACE/NAME with commas between.
const ReadConfigMapsAnnotation = "undercoat.dev/read-configmaps"

// These annotations are on the second ConfigMap.
const (
	// savedAnnotation tells a good value without templates from the empty ConfigMap that Helm creates.
	savedAnnotation = "undercoat.dev/saved"
	// rejectedAnnotation holds the digest of a value that is not in force, and reasonAnnotation says why.
	rejectedAnnotation = "undercoat.dev/rejected"
	reasonAnnotation   = "undercoat.dev/reason"
)

// maxReasonBytes is room for a few dozen problems, and far below the limit on an object's annotations.
const maxReasonBytes = 8 << 10

// Value is the data of either ConfigMap, from a file's name to its text.
type Value map[string]string

// Files returns, sorted, the names that would be read if the value were a folder.
func (v Value) Files() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(name string) bool {
		return strings.HasPrefix(name, ".") || !manifest.HasExtension(name)
	})
}

// Path is what messages call one of the files.
func Path(file string) string { return "chart/" + file }

func (v Value) digest() string {
	// fmt prints a map in the order of its keys.
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", map[string]string(v)))
	return hex.EncodeToString(sum[:])
}

// LastGoodName returns the name of the second ConfigMap for that of the first.
func LastGoodName(name string) string { return name + "-last-good" }

// LastGood is the second ConfigMap.
type LastGood struct{ *corev1.ConfigMap }

// Saved returns the last good value, and false if none was ever saved.
func (l LastGood) Saved() (Value, bool) {
	return l.Data, metav1.HasAnnotation(l.ObjectMeta, savedAnnotation)
}

// Save makes a value the last good one, and forgets any rejection.
func (l LastGood) Save(value Value) {
	l.Data = value
	metav1.SetMetaDataAnnotation(&l.ObjectMeta, savedAnnotation, "true")
	delete(l.Annotations, rejectedAnnotation)
	delete(l.Annotations, reasonAnnotation)
}

// Rejection returns the reason, if the replicas have rejected this very value.
func (l LastGood) Rejection(value Value) (reason string, rejected bool) {
	if l.Annotations[rejectedAnnotation] != value.digest() {
		return "", false
	}
	return l.Annotations[reasonAnnotation], true
}

// Reject records that a value is not in force. The first reason for a value stays, so that replicas
// which word it differently do not overwrite each other forever.
func (l LastGood) Reject(value Value, reason error) {
	if _, rejected := l.Rejection(value); rejected {
		return
	}
	metav1.SetMetaDataAnnotation(&l.ObjectMeta, rejectedAnnotation, value.digest())
	metav1.SetMetaDataAnnotation(&l.ObjectMeta, reasonAnnotation, excerpt.Within(reason.Error(), maxReasonBytes))
}
