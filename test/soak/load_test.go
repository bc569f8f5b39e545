package soak

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

const (
	// These two keep the load within etcd's default quota of 2 GiB.
	mostPods, mostRounds = 100_000, 25_000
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

// load is a few clients that each create one Pod after another, and one that updates objects.
type load struct {
	t       *testing.T
	pods    typedcorev1.PodInterface
	clients sync.WaitGroup
	stopped atomic.Bool
	created atomic.Int64
	// rounds counts the updater's rounds that went through, and updated its writes to stored objects.
	rounds, updated atomic.Int64
	refused, wrong  faults
	revisions       revisions
}

func (in *install) startLoad() *load {
	config := in.cluster.Config()
	config.Timeout = patience
	config.WarningHandler = rest.NoWarnings{} // An update of an older Pod is warned of the fields that cannot change.
	client, err := kubernetes.NewForConfig(config)
	must(in.t, err)
	l := &load{t: in.t, pods: client.CoreV1().Pods(metav1.NamespaceDefault), revisions: newRevisions()}
	var serial atomic.Int64
	for range size(1, 4) {
		l.clients.Go(func() {
			for !l.stopped.Load() && l.created.Load() < mostPods {
				l.create(client, serial.Add(1))
			}
		})
	}
	l.clients.Go(func() {
		for round := 0; !l.stopped.Load() && round < mostRounds; round++ {
			l.update(client, round)
		}
	})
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
		l.noteRefusal(err)
		return
	}
	l.created.Add(1)
}

func (l *load) noteRefusal(err error) {
	l.refused.add(err)
	pause(l.t.Context(), errorPause)
}

func (l *load) stop() {
	l.stopped.Store(true)
	l.clients.Wait()
}

// awaitTotal is patient for as long as Pods keep being created. It also waits for a round of updates,
// so that no stage of a test goes without one.
func (l *load) awaitTotal(total int64) {
	l.t.Helper()
	before := l.rounds.Load()
	eventually(l.t, "more objects are updated", func(context.Context) error {
		if l.rounds.Load() == before {
			return fmt.Errorf("%d rounds went through, and %d writes were refused", before, l.refused.total())
		}
		return nil
	})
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

// finish ends the load and reads back every Pod that was only created. Each must hold all of exactly one edition.
func (l *load) finish() (editions int) {
	l.t.Helper()
	l.awaitMore(10) // fails if the load had ended before the test did
	l.stop()
	var stored int
	for options := (metav1.ListOptions{Limit: 1000}); ; {
		page, err := l.pods.List(l.t.Context(), options)
		must(l.t, err)
		for i := range page.Items {
			if err := l.revisions.check(&page.Items[i]); err != nil {
				l.wrong.add(fmt.Errorf("%s: %w", page.Items[i].Name, err))
			}
		}
		stored += len(page.Items)
		if options.Continue = page.Continue; options.Continue == "" {
			break
		}
	}
	l.wrong.expectNone(l.t, "stored objects are wrong")
	if created := l.created.Load(); int64(stored) < created {
		l.t.Errorf("%d Pods were created, but only %d read back", created, stored)
	}
	l.t.Logf("%d Pods stored and %d updates, %d of them wrong; %d attempts failed", stored, l.updated.Load(), l.wrong.total(), l.refused.total())
	return len(l.revisions.ofEdition)
}
