package webhook

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"

	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/templates"
)

// These tests run on synctest's clock, which moves only while every goroutine waits.

// lackingCatalogs takes this long to find that a name does not exist.
type lackingCatalogs struct {
	slowCatalogs
	search time.Duration
}

func (l *lackingCatalogs) Find(context.Context, *templates.Catalog, string, string) bool {
	time.Sleep(l.search)
	return false
}

func handlerWithBase(t *testing.T, search time.Duration) http.Handler {
	catalogs := &lackingCatalogs{slowCatalogs{current: catalogWithBase(t, `{"template": {"spec": {"hostname": "h"}}}`)}, search}
	gate := newGate()
	gate.slots = fair.NewScheduler(2)
	return newHandler(catalogs, logr.Discard(), newMetrics(nil), gate)
}

// podIn returns a request's fields, padded by this many bytes.
func podIn(namespace, names string, padding int) string {
	fields := podFields(`"undercoat.dev/template": "`+names+`"`, "")
	return strings.Replace(fields, `"n"`, `"`+namespace+`"`, 1) + strings.Repeat(" ", padding)
}

func wantPatchedAtOnce(t *testing.T, handler http.Handler, padding int) {
	t.Helper()
	start := time.Now()
	if answer := postCreate(handler, "/mutate", podIn("quiet", "base", padding)).Body.String(); !strings.Contains(answer, `"patch"`) || time.Since(start) > 0 {
		t.Fatalf("the other namespace got %.200s after %s", answer, time.Since(start))
	}
}

func TestOneNamespacesBodiesLeaveRoomForOthers(t *testing.T) {
	for name, size := range map[string]int{"medium": mediumBytes - 1000, "large": 2 * mediumBytes} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				handler, fields := handlerWithBase(t, 100*time.Millisecond), podIn("noisy", "bsae", size)
				var clients sync.WaitGroup
				defer clients.Wait()
				for range 70 {
					clients.Go(func() { postCreate(handler, "/mutate", fields) })
				}
				synctest.Wait()
				wantPatchedAtOnce(t, handler, size)
			})
		})
	}
}

// The API server sends an object's name before its namespace, and before it has checked the name's length.
func TestAVeryLongNameIsNoSecondShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const search = 100 * time.Millisecond
		handler, start := handlerWithBase(t, search), time.Now()
		fields := `"name": "` + strings.Repeat("a", freeBytes) + `", ` + podIn("noisy", "bsae", 0)
		var clients sync.WaitGroup
		for range 5 {
			clients.Go(func() { postCreate(handler, "/mutate", fields) })
		}
		if clients.Wait(); time.Since(start) != 5*search {
			t.Errorf("five such requests took %s, want one after the other", time.Since(start))
		}
	})
}

func TestRefusalsThatAreRetriedAtOnceAreSlowedDownBesideANeighbour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler, end := handlerWithBase(t, time.Millisecond), time.Now().Add(3*time.Second)
		var clients sync.WaitGroup
		var refused atomic.Int64
		wantPatchedAtOnce(t, handler, 0)
		for range 20 {
			clients.Go(func() {
				for time.Now().Before(end) && refused.Load() < 5000 {
					if answer := postCreate(handler, "/mutate", podIn("noisy", "bsae", 0)).Body.String(); !strings.Contains(answer, "does not exist") {
						t.Errorf("got %s", answer)
					}
					refused.Add(1)
				}
			})
		}
		for time.Now().Before(end) {
			time.Sleep(100 * time.Millisecond)
			wantPatchedAtOnce(t, handler, 0)
		}
		if clients.Wait(); refused.Load() > 1000 {
			t.Errorf("%d requests were refused in three seconds", refused.Load())
		}
	})
}
