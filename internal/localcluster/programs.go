package localcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

const (
	defaultKubernetesVersion = "1.34.3"
	defaultHelmVersion       = "4.2.0"
	etcdVersion              = "3.4.16"
	linterVersion            = "2.12.2"
	actionlintVersion        = "1.7.12"
	kustomizeVersion         = "5.8.1"
	goreleaserVersion        = "2.11.2"
	syftVersion              = "1.44.0"
	craneVersion             = "0.21.6"
	setupEnvtest             = "sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3"

	kubernetesVersionVariable = "UNDERCOAT_KUBERNETES_VERSION"
	helmVersionVariable       = "UNDERCOAT_HELM_VERSION"
)

var fullVersion = regexp.MustCompile(`^\d+\.\d+\.\d+$`)

// Programs holds the paths of what a cluster runs.
type Programs struct {
	Etcd, APIServer, Kubectl, Helm string
	// ControllerManager and Scheduler are empty when the programs come from setup-envtest, which has neither.
	ControllerManager, Scheduler string
}

// FindPrograms returns the programs, and installs those that are missing in the user's cache folder.
func FindPrograms(ctx context.Context) (Programs, error) {
	dir, err := controlPlaneDir(ctx)
	if err != nil {
		return Programs{}, err
	}
	programs := Programs{
		Etcd:      filepath.Join(dir, "etcd"),
		APIServer: filepath.Join(dir, "kube-apiserver"),
		Kubectl:   filepath.Join(dir, "kubectl"),
	}
	for _, path := range []string{programs.Etcd, programs.APIServer, programs.Kubectl} {
		if !exists(path) {
			return Programs{}, fmt.Errorf("%s is missing: KUBEBUILDER_ASSETS must be unset, or a folder with etcd, kube-apiserver and kubectl", path)
		}
	}
	if path := filepath.Join(dir, "kube-controller-manager"); exists(path) {
		programs.ControllerManager = path
	}
	if path := filepath.Join(dir, "kube-scheduler"); exists(path) {
		programs.Scheduler = path
	}
	programs.Helm, err = FindHelm(ctx)
	return programs, err
}

// FindHelm returns the path of helm, installing it if need be.
func FindHelm(ctx context.Context) (string, error) {
	if dir := assetsUnless(helmVersionVariable); dir != "" && exists(filepath.Join(dir, "helm")) {
		return filepath.Join(dir, "helm"), nil
	}
	version, err := chosenVersion(helmVersionVariable, defaultHelmVersion)
	if err != nil {
		return "", err
	}
	return FindHelmVersion(ctx, version)
}

// FindHelmVersion returns the path of one release of helm, installing it if need be.
func FindHelmVersion(ctx context.Context, version string) (string, error) {
	major, _, _ := strings.Cut(version, ".")
	return goProgram(ctx, "helm", version, "kubernetes-helm", "helm.sh/helm/v"+major+"/cmd/helm")
}

// FindLinter returns the path of golangci-lint, installing it if need be.
func FindLinter(ctx context.Context) (string, error) {
	return goProgram(ctx, "golangci-lint", linterVersion, "golangci-lint", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint")
}

// FindActionlint returns the path of actionlint, which checks the GitHub workflows, installing it if need be.
func FindActionlint(ctx context.Context) (string, error) {
	return goProgram(ctx, "actionlint", actionlintVersion, "actionlint", "github.com/rhysd/actionlint/cmd/actionlint")
}

// FindKustomize returns the path of kustomize, installing it if need be.
func FindKustomize(ctx context.Context) (string, error) {
	return goProgram(ctx, "kustomize", kustomizeVersion, "kustomize", "sigs.k8s.io/kustomize/kustomize/v5")
}

// FindGoReleaser returns the path of goreleaser, installing it if need be.
func FindGoReleaser(ctx context.Context) (string, error) {
	return goProgram(ctx, "goreleaser", goreleaserVersion, "goreleaser", "github.com/goreleaser/goreleaser/v2")
}

// FindSyft returns the path of syft, which writes the SBOMs, installing it if need be.
func FindSyft(ctx context.Context) (string, error) {
	return goProgram(ctx, "syft", syftVersion, "syft", "github.com/anchore/syft/cmd/syft")
}

// FindCrane returns the path of crane, a registry client and server, installing it if need be.
func FindCrane(ctx context.Context) (string, error) {
	return goProgram(ctx, "crane", craneVersion, "crane", "github.com/google/go-containerregistry/cmd/crane")
}

func controlPlaneDir(ctx context.Context) (string, error) {
	if dir := assetsUnless(kubernetesVersionVariable); dir != "" {
		return filepath.Abs(dir)
	}
	version, err := chosenVersion(kubernetesVersionVariable, defaultKubernetesVersion)
	if err != nil {
		return "", err
	}
	if hasMicromamba() {
		return cached("kubernetes-"+version, func(prefix string) error {
			return condaInstall(ctx, prefix, "kubernetes-server="+version, "kubernetes-client="+version, "etcd="+etcdVersion)
		})
	}
	// setup-envtest does not have every patch release.
	minor := version[:strings.LastIndex(version, ".")]
	return cached("envtest-"+minor, func(prefix string) error {
		found, err := output(exec.CommandContext(ctx, "go", "run", setupEnvtest, "use", minor+".x", "--bin-dir", prefix, "--print", "path"))
		if err != nil {
			return fmt.Errorf("%w\ninstall micromamba, or set KUBEBUILDER_ASSETS to a folder with etcd, kube-apiserver and kubectl", err)
		}
		return os.Symlink(strings.TrimSpace(found), filepath.Join(prefix, "bin"))
	})
}

// assetsUnless returns KUBEBUILDER_ASSETS, unless the variable asks for a certain version.
func assetsUnless(versionVariable string) string {
	if os.Getenv(versionVariable) != "" {
		return ""
	}
	return os.Getenv("KUBEBUILDER_ASSETS")
}

func chosenVersion(variable, fallback string) (string, error) {
	version := strings.TrimPrefix(cmp.Or(os.Getenv(variable), fallback), "v")
	if !fullVersion.MatchString(version) {
		return "", fmt.Errorf("%s is %q: give a full version, such as %s", variable, version, fallback)
	}
	return version, nil
}

// goProgram installs a program from conda-forge, or without micromamba builds it from source.
func goProgram(ctx context.Context, name, version, condaPackage, goPackage string) (string, error) {
	dir, err := cached(name+"-"+version, func(prefix string) error {
		if hasMicromamba() {
			return condaInstall(ctx, prefix, condaPackage+"="+version)
		}
		install := exec.CommandContext(ctx, "go", "install", goPackage+"@v"+version)
		install.Env = append(os.Environ(), "GOBIN="+filepath.Join(prefix, "bin"))
		_, err := output(install)
		return err
	})
	return filepath.Join(dir, name), err
}

func hasMicromamba() bool {
	_, err := exec.LookPath("micromamba")
	return err == nil
}

func condaInstall(ctx context.Context, prefix string, packages ...string) error {
	args := []string{"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	_, err := output(exec.CommandContext(ctx, "micromamba", append(args, packages...)...))
	return err
}

// cached returns the bin folder of an installation that all checkouts share. It calls install,
// in one process at a time, until one call has succeeded.
func cached(name string, install func(prefix string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "undercoat", name)
	bin, complete := filepath.Join(prefix, "bin"), filepath.Join(prefix, ".complete")
	if exists(complete) {
		return bin, nil
	}
	return bin, whileLocked(prefix+".lock", func() error {
		if exists(complete) {
			return nil
		}
		fmt.Fprintf(os.Stderr, "Installing %s in %s\n", name, filepath.Dir(prefix))
		if err := os.RemoveAll(prefix); err != nil {
			return err
		}
		if err := install(prefix); err != nil {
			return fmt.Errorf("installing %s: %w", name, err)
		}
		return os.WriteFile(complete, nil, 0o600)
	})
}

func whileLocked(path string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err == nil {
		err = work()
	}
	return errors.Join(err, lock.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
