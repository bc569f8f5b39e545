package localcluster

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const dataLink = "..data"

// SyncVolumes copies the Deployment's ConfigMaps and Secrets into the folders that the webhooks
// read, as a kubelet does from time to time. InstallChart and StartWebhook call it.
func (c *Cluster) SyncVolumes(ctx context.Context) error {
	c.volumesMu.Lock()
	defer c.volumesMu.Unlock()
	pod, err := c.podSpec(ctx)
	if err != nil {
		return err
	}
	for _, volume := range pod.Volumes {
		files, err := c.volumeFiles(ctx, volume)
		if err == nil {
			err = project(c.volumeDir(volume.Name), files)
		}
		if err != nil {
			return fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	return nil
}

func (c *Cluster) volumeDir(name string) string { return c.path("volumes", name) }

func (c *Cluster) volumeFiles(ctx context.Context, volume corev1.Volume) (map[string][]byte, error) {
	switch {
	case volume.ConfigMap != nil:
		configMap, err := c.Client.CoreV1().ConfigMaps(Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		files := map[string][]byte{}
		for name, text := range configMap.Data {
			files[name] = []byte(text)
		}
		return files, nil
	case volume.Secret != nil:
		secret, err := c.Client.CoreV1().Secrets(Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		return secret.Data, nil
	default:
		return nil, errors.New("a local cluster mounts only ConfigMaps and Secrets")
	}
}

// project writes files in a kubelet's layout and order: each is a link through ..data, itself a
// link to a hidden folder, which is swapped in one step.
func project(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	stale, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	version, err := os.MkdirTemp(dir, "..version_")
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(version, name), content, 0o600); err != nil {
			return err
		}
	}
	next := filepath.Join(dir, dataLink+"_tmp")
	if err := os.Symlink(filepath.Base(version), next); err != nil {
		return err
	}
	if err := os.Rename(next, filepath.Join(dir, dataLink)); err != nil {
		return err
	}
	for name := range files {
		if err := os.Symlink(filepath.Join(dataLink, name), filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	for _, entry := range stale {
		if _, kept := files[entry.Name()]; !kept && entry.Name() != dataLink {
			if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// localArgs returns the container's arguments, with its mount paths turned into local folders.
func (c *Cluster) localArgs(container corev1.Container) []string {
	var paths []string
	for _, mount := range container.VolumeMounts {
		paths = append(paths, mount.MountPath, c.volumeDir(mount.Name))
	}
	toLocal := strings.NewReplacer(paths...)
	args := make([]string, len(container.Args))
	for i, arg := range container.Args {
		args[i] = toLocal.Replace(arg)
	}
	return args
}
