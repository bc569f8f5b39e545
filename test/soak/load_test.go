package soak

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// mostPods keeps the load within etcd's default quota of 2 GiB.
	mostPods = 200_000
	// errorPause keeps the clients from spinning while the API server is away.
	errorPause = 20 * time.Millisecond
)

// faults counts errors from any goroutine, and keeps the first few.
type faults struct {
	mu      sync.Mutex
	count   int
	samples string
}

func (f *faults) add(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count++; f.count <= 5 {
		f.samples += fmt.Sprintf("\n%s %v", time.Now().Format("15:04:05.000"), err)
	}
}

func (f *faults) total() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.count
}

func (f *faults) expectNone(t *testing.T, what string) {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.count > 0 {
		t.Errorf("%d %s, beginning with:%s", f.count, what, f.samples)
	}
}

// load is a few clients that each create one Pod after another.
type load struct {
	t       *testing.T
	pods    typedcorev1.PodInterface
	clients sync.WaitGroup
	stopped atomic.Bool
	created atomic.Int64
	refused faults
}

func (in *install) startLoad() *load {
	config := in.cluster.Config()
	config.Timeout = patience
	client, err := kubernetes.NewForConfig(config)
	must(in.t, err)
	l := &load{t: in.t, pods: client.CoreV1().Pods(metav1.NamespaceDefault)}
	var serial atomic.Int64
	for range size(1, 4) {
		l.clients.Go(func() {
			for !l.stopped.Load() && l.created.Load() < mostPods {
				l.create(client, serial.Add(1))
			}
		})
	}
	in.t.Cleanup(l.stop)
	l.awaitMore(10)
	return l
}

// create makes one attempt, since a retry would hide a refusal.
func (l *load) create(client kubernetes.Interface, serial int64) {
	pod := newPod()
	pod.Name = fmt.Sprint(pod.GenerateName, serial) // generated names collide at this scale
	err := client.CoreV1().RESTClient().Post().Namespace(metav1.NamespaceDefault).Resource("pods").
		UseProtobufAsDefault().Body(pod).MaxRetries(0).Do(l.t.Context()).Error()
	if err != nil {
		l.refused.add(err)
		pause(l.t.Context(), errorPause)
		return
	}
	l.created.Add(1)
}

func (l *load) stop() {
	l.stopped.Store(true)
	l.clients.Wait()
}

// awaitTotal is patient for as long as Pods keep being created.
func (l *load) awaitTotal(total int64) {
	l.t.Helper()
	for l.created.Load() < total {
		next := min(total, l.created.Load()+100)
		eventually(l.t, "more Pods are created", func(context.Context) error {
			if created := l.created.Load(); created < next {
				return fmt.Errorf("%d were created and %d refused", created, l.refused.total())
			}
			return nil
		})
	}
}

func (l *load) awaitMore(count int64) {
	l.t.Helper()
	l.awaitTotal(l.created.Load() + count)
}

// finish ends the load and reads back every stored Pod. Each must hold all of exactly one edition,
// and editions and revisions must pair one to one.
func (l *load) finish() (editions int) {
	l.t.Helper()
	l.awaitMore(10) // fails if the load had ended before the test did
	l.stop()
	var wrong faults
	var stored int
	revisionOf, editionWith := map[int]string{}, map[string]int{}
	check := func(pod *corev1.Pod) error {
		edition, revision, err := editionOf(pod)
		if err != nil {
			return err
		}
		if other, seen := revisionOf[edition]; seen && other != revision {
			return fmt.Errorf("edition %d has the revisions %s and %s", edition, other, revision)
		}
		if other, seen := editionWith[revision]; seen && other != edition {
			return fmt.Errorf("revision %s stands for the editions %d and %d", revision, other, edition)
		}
		revisionOf[edition], editionWith[revision] = revision, edition
		return nil
	}
	for options := (metav1.ListOptions{Limit: 1000}); ; {
		page, err := l.pods.List(l.t.Context(), options)
		must(l.t, err)
		for i := range page.Items {
			if err := check(&page.Items[i]); err != nil {
				wrong.add(fmt.Errorf("%s: %w", page.Items[i].Name, err))
			}
		}
		stored += len(page.Items)
		if options.Continue = page.Continue; options.Continue == "" {
			break
		}
	}
	wrong.expectNone(l.t, "stored Pods are wrong")
	if created := l.created.Load(); int64(stored) < created {
		l.t.Errorf("%d Pods were created, but only %d read back", created, stored)
	}
	l.t.Logf("%d Pods stored, %d of them wrong; %d attempts failed", stored, wrong.total(), l.refused.total())
	return len(revisionOf)
}
