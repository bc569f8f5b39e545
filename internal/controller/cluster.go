// Package controller keeps the catalog, the certificates, the templates' status and the webhooks'
// registration current. Each job is one controller that compares the state with what it should be.
package controller

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/certs"
	"github.com/undercoat-dev/undercoat/internal/fair"
	"github.com/undercoat-dev/undercoat/templates"
)

// Names are Undercoat's own objects in the cluster.
type Names struct {
	Namespace   string
	Service     string
	ServicePort int32
	CASecret    string
	// CertSecret, if set, holds a certificate that another issues, and takes CASecret's place.
	CertSecret string
	// CALifetime and CertLifetime are those of the certificates that Undercoat makes.
	CALifetime, CertLifetime time.Duration
	Lease                    string
	// Configuration names both the mutating and the validating webhook configuration.
	Configuration string
	// Timeout is how long the API server waits for the webhook.
	Timeout time.Duration
	// ChartTemplates, if set, is the ConfigMap with the chart's templates. Image is what the replica runs.
	ChartTemplates, Image string
	// ReadConfigMaps are watched for the configMap generator.
	ReadConfigMaps []types.NamespacedName
}

// Cluster is one replica's side of a cluster. Every replica keeps a catalog and a certificate.
// The one that holds the lease also writes status and registration.
type Cluster struct {
	catalogs *Catalogs
	config   *rest.Config
	names    Names
	live     client.Client
	cached   cache.Cache
	keeper   *certs.Keeper
	recorder events.EventRecorder
	audits   *auditEvents

	listedConfigMaps []*listedConfigMap
	// owners is nil if Pods' workloads are not to be read.
	owners *Owners
	// classSelectors holds the node selectors of the runtime classes that were read lately.
	classSelectors *utilcache.LRUExpireCache
	early          *earlyReads
	stale          staleNamespaces
	// Each kind of read has its own budget, so that a tenant's misspelt names hold up no other kind.
	templateReads  *fair.Reads[struct{}]
	namespaceReads *fair.Reads[*metav1.PartialObjectMetadata]
	crdReads       *fair.Reads[*templates.CRD]
	reviewReads    *rate.Limiter
	// reviewsInFlight bounds the memory of the lists that Latest reads.
	reviewsInFlight *semaphore.Weighted

	// building guards crds and targets, and keeps catalogs in order.
	building sync.Mutex
	crds     crdReader
	targets  []schema.GroupKind

	// Every replica runs these jobs.
	secretJob, certificateJob, catalogJob *job
	// syncing lets the secret job and a new leader take turns with the Secret.
	syncing sync.Mutex
	// delivered is the last event of the templates' watches, and lastEdit the last that changed a spec.
	// The catalog in force includes built.
	delivered, lastEdit, built mark

	// These do nothing unless the replica leads.
	registrationJob *job
	statuses        *statusQueue
	tenantEvents    *rate.Limiter
	tenantRewrites  *rate.Limiter
	lease           *lease
	// term is nil while another replica leads.
	term atomic.Pointer[term]

	wasReady atomic.Bool
}

// NewCluster adds a replica's jobs to a manager that was made with [ManagerOptions]. Once the manager
// runs, the cluster's templates are added to the catalogs.
func NewCluster(mgr manager.Manager, names Names, catalogs *Catalogs) (*Cluster, error) {
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	lease, err := newLease(mgr.GetConfig(), client.ObjectKey{Namespace: names.Namespace, Name: names.Lease})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	c := &Cluster{
		catalogs:        catalogs,
		config:          mgr.GetConfig(),
		names:           names,
		live:            live,
		cached:          mgr.GetCache(),
		keeper:          certs.NewKeeper(live, names.certificates()),
		recorder:        mgr.GetEventRecorder("undercoat"),
		audits:          newAuditEvents(live),
		crds:            crdReader{cached: mgr.GetCache(), live: live},
		classSelectors:  utilcache.NewLRUExpireCache(maxRuntimeClasses),
		early:           newEarlyReads(),
		templateReads:   fair.NewReads[struct{}](liveReadTimeout),
		crdReads:        fair.NewReads[*templates.CRD](liveReadTimeout),
		namespaceReads:  fair.NewReads[*metav1.PartialObjectMetadata](liveReadTimeout),
		reviewReads:     rate.NewLimiter(liveReadsPerSecond, liveReadBurst),
		reviewsInFlight: semaphore.NewWeighted(maxReviewsInFlight),
		secretJob:       &job{name: "secret"},
		certificateJob:  &job{name: "certificate"},
		catalogJob:      &job{name: "catalog"},
		registrationJob: &job{name: "registration"},
		statuses:        newStatusQueue(),
		tenantEvents:    rate.NewLimiter(tenantEventsPerSecond, tenantEventBurst),
		tenantRewrites:  rate.NewLimiter(rate.Every(tenantRewriteInterval), tenantRewriteBurst),
		lease:           lease,
	}
	catalogs.onReload, catalogs.onSwap = c.catalogJob.enqueue, c.registrationJob.enqueue
	return c, c.addJobs(mgr)
}

// addJobs says what each job does and what it watches. A job watches every kind that it reads from the cache.
func (c *Cluster) addJobs(mgr manager.Manager) error {
	mutating, validating := &registrationv1.MutatingWebhookConfiguration{}, &registrationv1.ValidatingWebhookConfiguration{}
	clusterTemplates, tenantTemplates := &v1alpha1.ClusterBaseTemplate{}, &v1alpha1.BaseTemplate{}
	return errors.Join(
		c.secretJob.addTo(mgr, c.syncSecret, c.watch(&corev1.Secret{}, onAnyChange(c.secretJob))),
		c.certificateJob.addTo(mgr, c.rotateCertificate,
			c.watch(mutating, onAnyChange(c.certificateJob)),
			c.watch(validating, onAnyChange(c.certificateJob))),
		c.catalogJob.addTo(mgr, c.advanceCatalog,
			c.watch(clusterTemplates, c.followTemplates(c.onSpecChange())),
			c.watch(tenantTemplates, c.followTemplates(c.onSpecChange())),
			c.watch(crdMetadata(), onAnyChange(c.catalogJob)),
			c.watch(&corev1.ConfigMap{}, onAnyChange(c.catalogJob)),
			// Requests read namespaces as soon as there is a catalog, so the first one waits for them.
			c.watch(namespaceMetadata(), eventHandler{})),
		c.registrationJob.addTo(mgr, func(ctx context.Context) error { return c.asLeader(ctx, c.register) },
			c.watch(mutating, onAnyChange(c.registrationJob)),
			c.watch(validating, onAnyChange(c.registrationJob))),
		c.statuses.addTo(mgr, func(ctx context.Context, namespace string) error {
			return c.asLeader(ctx, func(ctx context.Context, term *term) error { return c.writeStatuses(ctx, term, namespace) })
		}),
		c.followFiles(mgr),
		c.watchListedConfigMaps(mgr),
		mgr.Add(manager.RunnableFunc(c.campaign)),
		mgr.Add(manager.RunnableFunc(c.followAPIServer)),
		mgr.Add(manager.RunnableFunc(c.audits.write)),
	)
}

// Current returns the catalog in force, or nil before the first one.
func (c *Cluster) Current() *templates.Catalog { return c.catalogs.Current() }

// WithRevisions is [Catalogs.WithRevisions].
func (c *Cluster) WithRevisions(ctx context.Context, namespace, applied string) *templates.Catalog {
	return c.catalogs.WithRevisions(ctx, namespace, applied)
}

// IsReinvoked reports true, because the leader registers every mutating webhook with reinvocationPolicy IfNeeded.
func (c *Cluster) IsReinvoked() bool { return true }

// GetCertificate returns the replica's serving certificate.
func (c *Cluster) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	return c.keeper.GetCertificate(hello)
}

// Ready returns an error until the catalog is loaded and the API server trusts the certificate.
// It stays nil from then on: damage to what the replicas share would take them all out at once.
func (c *Cluster) Ready(ctx context.Context) error {
	if c.wasReady.Load() {
		return nil
	}
	if rejected, _ := c.Rejected(); rejected && c.awaitsChart() {
		return errors.New("the chart's templates are bad, and no good ones were saved: the log says what to fix")
	}
	if c.Current() == nil {
		return errors.New("the cluster's templates have not been read yet")
	}
	if err := c.checkTrust(ctx); err != nil {
		return err
	}
	c.wasReady.Store(true)
	return nil
}
