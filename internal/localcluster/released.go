package localcluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// releasedCommit is the last release, which the working tree must stay compatible with.
// The upgrade test and the check of the public Go API both go by it.
const releasedCommit = "551b12e971d11541a4e0a02ad3143a82aa52436d"

// ReleasedSource returns a folder with the files of the last release, taken from the checkout's
// own git history. All checkouts share the folder, so do not write to it.
func ReleasedSource(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	// This comes before the cache, so that a shallow clone fails on every machine alike.
	if _, err := output(exec.CommandContext(ctx, "git", "-C", root, "cat-file", "-e", releasedCommit+"^{commit}")); err != nil {
		return "", fmt.Errorf("the released commit %s is not in this checkout's history: use a full git clone, or in a shallow one run `git fetch --unshallow`: %w", releasedCommit, err)
	}
	bin, err := cached("source-"+releasedCommit, func(prefix string) error {
		if err := os.MkdirAll(prefix, 0o755); err != nil {
			return err
		}
		archive := filepath.Join(prefix, "source.tar")
		if _, err := output(exec.CommandContext(ctx, "git", "-C", root, "archive", "--prefix=source/", "--output="+archive, releasedCommit)); err != nil {
			return err
		}
		if _, err := output(exec.CommandContext(ctx, "tar", "-x", "-f", archive, "-C", prefix)); err != nil {
			return err
		}
		return os.Remove(archive)
	})
	return filepath.Join(filepath.Dir(bin), "source"), err
}

// ReleasedChart returns the folder of the last release's chart.
func ReleasedChart(ctx context.Context) (string, error) {
	source, err := ReleasedSource(ctx)
	return filepath.Join(source, chartPath), err
}

// ReleasedBinary returns the last release's program, which is built once on a machine. The build has
// no flag that changes how packages are compiled, so it finds the dependencies in Go's build cache.
func ReleasedBinary(ctx context.Context) (string, error) {
	source, err := ReleasedSource(ctx)
	if err != nil {
		return "", err
	}
	bin, err := cached("undercoat-"+releasedCommit, func(prefix string) error {
		build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", filepath.Join(prefix, "bin", "undercoat"), "./cmd/undercoat")
		build.Dir = source
		_, err := output(build)
		return err
	})
	return filepath.Join(bin, "undercoat"), err
}
