package controller

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/templates"
)

// eventRate allows a burst of events, and then one in each interval.
type eventRate struct {
	burst    int
	interval time.Duration
}

// These rates hold for each replica. The BaseTemplates have their own, so that no tenant can silence a
// cluster template, and each namespace has a share of that.
var (
	templateEventRate  = eventRate{burst: 5, interval: time.Minute}
	namespaceEventRate = eventRate{burst: 20, interval: 15 * time.Second}
	kindEventRate      = eventRate{burst: 100, interval: time.Second}
)

func (r eventRate) newLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(r.interval), r.burst)
}

const (
	// auditEventRepeat is how long a template does not get the same event again, as for every Pod of a rollout.
	auditEventRepeat = 10 * time.Minute
	// maxRemembered is more than the rates allow events in that time.
	maxRemembered = 2048
	// maxQueuedEvents holds the bursts of both kinds.
	maxQueuedEvents   = 200
	eventWriteTimeout = 10 * time.Second
)

// auditEvents gives templates in Audit mode events about their findings. A request only queues one, and
// drops it if it is a repeat or over a rate. client-go's recorder would not do: it folds all events of one
// template and reason into the first, whose note then stands for objects that it does not describe.
type auditEvents struct {
	client client.Writer
	queue  chan *eventsv1.Event

	mutex                   sync.Mutex
	ofCluster, ofAllTenants *rate.Limiter
	// limiters holds those of templates by UID, and those of namespaces by name.
	limiters *lru.Cache
	// told holds the time of each recent event, by its digest.
	told *lru.Cache
}

func newAuditEvents(writer client.Writer) *auditEvents {
	return &auditEvents{
		client:       writer,
		queue:        make(chan *eventsv1.Event, maxQueuedEvents),
		ofCluster:    kindEventRate.newLimiter(),
		ofAllTenants: kindEventRate.newLimiter(),
		limiters:     lru.New(maxRemembered),
		told:         lru.New(maxRemembered),
	}
}

// RecordAudits queues an event for each template in Audit mode that has a finding on the object. It never waits.
func (c *Cluster) RecordAudits(object *jsontree.Node, audits []templates.Audit) {
	catalog, now := c.Current(), time.Now()
	for _, audit := range audits {
		if template, isStored := storedTemplate(catalog, audit.Template); isStored {
			c.audits.add(now, template, describeAudit(audit, object, catalog.Shape(object), template.Namespace))
		}
	}
}

func (e *auditEvents) add(now time.Time, template templates.Info, finding auditNote) {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", template.UID, template.Generation, finding.note))
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if at, wasTold := e.told.Get(digest); wasTold && now.Sub(at.(time.Time)) < auditEventRepeat {
		return
	}
	limiters := []*rate.Limiter{e.limiter(template.UID, templateEventRate), e.ofCluster}
	if template.Namespace != "" {
		limiters = []*rate.Limiter{limiters[0], e.limiter(template.Namespace, namespaceEventRate), e.ofAllTenants}
	}
	// An event that one rate drops must use up none of the others.
	for _, limiter := range limiters {
		if limiter.TokensAt(now) < 1 {
			return
		}
	}
	select {
	case e.queue <- newAuditEvent(now, template, finding):
		e.told.Add(digest, now)
		for _, limiter := range limiters {
			limiter.AllowN(now, 1)
		}
	default:
		// The API server is slow or away. A later request brings the finding again.
	}
}

func (e *auditEvents) limiter(key any, allowed eventRate) *rate.Limiter {
	if known, isKnown := e.limiters.Get(key); isKnown {
		return known.(*rate.Limiter)
	}
	limiter := allowed.newLimiter()
	e.limiters.Add(key, limiter)
	return limiter
}

func newAuditEvent(now time.Time, template templates.Info, finding auditNote) *eventsv1.Event {
	kind, namespace := "BaseTemplate", template.Namespace
	if namespace == "" {
		kind, namespace = "ClusterBaseTemplate", metav1.NamespaceDefault
	}
	return &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
		// kubectl describe finds an object's events by its kind, namespace, name and UID.
		Regarding: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: kind, Namespace: template.Namespace, Name: template.Name, UID: template.UID,
		},
		EventTime: metav1.NewMicroTime(now),
		Action:    "Audit",
		Type:      finding.eventType,
		Reason:    finding.reason,
		Note:      finding.note,
	}
}

// write stores the queued events one at a time, until the context ends. It runs in every replica.
func (e *auditEvents) write(ctx context.Context) error {
	host, _ := os.Hostname() // Without it, the event only does not say which replica wrote it.
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-e.queue:
			event.Name = util.GenerateEventName(event.Regarding.Name, time.Now().UnixNano())
			event.ReportingController, event.ReportingInstance = "undercoat", "undercoat-"+host
			attempt, cancel := context.WithTimeout(ctx, eventWriteTimeout)
			if err := e.client.Create(attempt, event); err != nil && ctx.Err() == nil {
				logr.FromContextOrDiscard(ctx).Error(err, "Could not write an Audit event", "template", event.Regarding.Name, "namespace", event.Namespace)
			}
			cancel()
		}
	}
}
