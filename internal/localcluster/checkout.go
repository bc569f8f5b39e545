package localcluster

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

const chartPath = "charts/undercoat"

// Root returns the top folder of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, chartPath, "Chart.yaml")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("no " + chartPath + " above the working directory: run this inside a checkout")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

// Binary returns UNDERCOAT_BINARY, or else bin/undercoat, which it builds once in each process.
func Binary() (string, error) {
	if path := os.Getenv("UNDERCOAT_BINARY"); path != "" {
		return filepath.Abs(path)
	}
	return buildOnce()
}

var buildOnce = sync.OnceValues(func() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "undercoat")
	return binary, whileLocked(filepath.Join(root, "bin", ".lock"), func() error {
		build := exec.Command("go", "build", "-o", binary, "./cmd/undercoat")
		build.Dir = root
		_, err := output(build)
		return err
	})
})
