package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/undercoat-dev/undercoat/hack/internal/turns"
)

// timeEdit returns the milliseconds from sending an edit until a created Pod shows it.
func (in installation) timeEdit(ctx context.Context) (float64, error) {
	edit, pod := fmt.Sprint(serial.Add(1)), usualPod.pod()
	began := time.Now()
	err := in.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(templatesPath, "standard").
		Body(fmt.Appendf(nil, `{"spec": {"template": {"metadata": {"labels": {"edit": %q}}}}}`, edit)).Do(ctx).Error()
	if err != nil {
		return 0, err
	}
	err = waitFor(ctx, func() error {
		created, err := dryRun(ctx, in.Cluster, metav1.NamespaceDefault, pod)
		if err == nil && created.Labels["edit"] != edit {
			return errors.New("the edit is not in force")
		}
		return err
	})
	return milliseconds(time.Since(began)), err
}

// fileEdits is timeEdit for a folder with a file for each template.
func (b *bench) fileEdits(ctx context.Context) error {
	folder := filepath.Join(b.dir, "folder")
	write := func(name, text string) error {
		return os.WriteFile(filepath.Join(folder, name+".yaml"), []byte(text), 0o600)
	}
	err := errors.Join(os.Mkdir(folder, 0o700), write("standard", plainTemplate))
	for i := range b.templates {
		err = errors.Join(err, write(fmt.Sprint("team-", i), bystanderTemplate(i)))
	}
	if err != nil {
		return err
	}
	s := &servers{bench: b}
	defer s.stop()
	undercoat, err := s.serving(ctx, folder)
	if err != nil {
		return err
	}
	c, err := undercoat.dial(b.reviews[usualPod])
	if err != nil {
		return err
	}
	defer c.close()
	delays, err := turns.Measure(b.edits, 1, func(int) (float64, error) {
		edit, began := fmt.Sprint("edit-", serial.Add(1)), time.Now()
		if err := write("standard", strings.Replace(plainTemplate, "office-hours", edit, 1)); err != nil {
			return 0, err
		}
		err := waitFor(ctx, func() error {
			patch, err := c.call()
			if err == nil && !bytes.Contains(patch, []byte(edit)) {
				return errors.New("the edit is not in force")
			}
			return err
		})
		return milliseconds(time.Since(began)), err
	})
	peak, peakErr := peakMiB(undercoat.pid)
	if err := errors.Join(err, peakErr); err != nil {
		return err
	}
	row("standalone with %d files, from an edit until it is in force | %.0f ms | %s", b.templates, delays[0].Median(), atMost(delays[0].Median(), 1000))
	row("its peak RSS | %.1f MiB | %s", peak, atMost(peak, 128))
	return nil
}
