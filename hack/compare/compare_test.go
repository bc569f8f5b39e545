package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

func TestCompare(t *testing.T) {
	binary, err := localcluster.Binary()
	if err != nil {
		t.Fatal(err)
	}
	// withFlag returns a program that is the binary with one more flag.
	withFlag := func(flag string) string {
		path := filepath.Join(t.TempDir(), "undercoat")
		if err := os.WriteFile(path, []byte("#!/bin/sh\nexec '"+binary+"' \"$@\" "+flag+"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		return path
	}
	against := func(t *testing.T, other string, reviews int) tally {
		count, err := compareGenerated(t.Context(), options{binaries: binaries{binary, other}, seed: 1, reviews: reviews})
		if err != nil {
			t.Fatal(err)
		}
		return count
	}
	t.Run("a binary agrees with itself on reviews that reach every outcome", func(t *testing.T) {
		got := against(t, binary, 4*podsPerScenario)
		if got.different > 0 || got.invalid > 0 || min(got.patched, got.refused, got.conflicts, got.audits) == 0 {
			t.Errorf("got %s", got)
		}
	})
	for name, flag := range map[string]string{
		"a binary that answers otherwise is reported": "--exclude-namespace=" + tenant + " --cluster-name=other",
		"a binary that does not start is reported":    "--no-such-flag",
	} {
		t.Run(name, func(t *testing.T) {
			if got := against(t, withFlag(flag), 2*podsPerScenario); got.different == 0 {
				t.Errorf("got %s", got)
			}
		})
	}
}
