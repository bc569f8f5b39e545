// Package patchcheck checks the engine's patch against the engine's result. The commands show the
// result, but a cluster gets only the patch, so a wrong patch would otherwise pass every offline test.
// It shares no code with the engine: a library applies the patch, and encoding/json reads both sides.
package patchcheck

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

// ErrWrongPatch is wrapped by every error of [Verify].
var ErrWrongPatch = errors.New("this is a bug in Undercoat, and a cluster would get a wrong patch: please report it with the template and the object")

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Verify returns an error unless the patch turns input into result. A nil patch changes nothing.
// The error may name a field, but never a value, because values may be secrets. For
// that reason it does not wrap the errors of the libraries.
func Verify(input, patch, result []byte) error {
	patched, err := apply(input, patch)
	if err != nil {
		return err
	}
	got, gotErr := decode(patched)
	want, wantErr := decode(result)
	if gotErr != nil || wantErr != nil {
		return fmt.Errorf("the patched object or the engine's result is not JSON; %w", ErrWrongPatch)
	}
	if pointer, differs := firstDifference(got, want); differs {
		return fmt.Errorf("the patched object differs from the engine's result at %q; %w", pointer, ErrWrongPatch)
	}
	return nil
}

func apply(input, patch []byte) ([]byte, error) {
	if patch == nil {
		return input, nil
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, fmt.Errorf("the patch is not a JSON patch; %w", ErrWrongPatch)
	}
	options := jsonpatch.NewApplyOptions()
	options.SupportNegativeIndices = false // RFC 6902 has none.
	patched, err := operations.ApplyWithOptions(input, options)
	if err != nil {
		return nil, fmt.Errorf("an operation of the patch does not fit the object; %w", ErrWrongPatch)
	}
	return patched, nil
}

// decode keeps numbers as text, because a float64 cannot hold every 64-bit integer.
func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	err := decoder.Decode(&tree)
	return tree, err
}

// firstDifference returns the JSON pointer of the first place where two decoded trees differ.
func firstDifference(got, want any) (pointer string, differs bool) {
	switch want := want.(type) {
	case map[string]any:
		got, isMap := got.(map[string]any)
		if !isMap {
			return "", true
		}
		return firstDifferentMember(got, want)
	case []any:
		got, isList := got.([]any)
		if !isList || len(got) != len(want) {
			return "", true
		}
		for i := range want {
			if below, differs := firstDifference(got[i], want[i]); differs {
				return fmt.Sprintf("/%d%s", i, below), true
			}
		}
		return "", false
	case json.Number:
		got, isNumber := got.(json.Number)
		return "", !isNumber || !sameNumber(got, want)
	default:
		return "", got != want
	}
}

func firstDifferentMember(got, want map[string]any) (pointer string, differs bool) {
	both := maps.Clone(got)
	maps.Copy(both, want)
	for _, key := range slices.Sorted(maps.Keys(both)) {
		gotValue, inGot := got[key]
		wantValue, inWant := want[key]
		if below, differs := firstDifference(gotValue, wantValue); differs || inGot != inWant {
			return "/" + pointerEscaper.Replace(key) + below, true
		}
	}
	return "", false
}

// sameNumber lets 1.0 equal 1, since no patch is made for a change of spelling. Two integers are
// compared digit by digit.
func sameNumber(a, b json.Number) bool {
	if a == b {
		return true
	}
	if !strings.ContainsAny(string(a+b), ".eE") {
		return false
	}
	x, errA := a.Float64()
	y, errB := b.Float64()
	return errA == nil && errB == nil && x == y
}
