package controller

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/registration"
	"github.com/undercoat-dev/undercoat/templates"
)

// plan keeps the webhooks that a catalog needs. Of each new catalog it reads only the namespaces that
// changed, and it plans again only if something changed that the webhooks depend on.
type plan struct {
	catalog *templates.Catalog
	// cluster is the registration of all but the BaseTemplates, and tenants holds those by namespace.
	cluster      registration.Config
	clusterNames sets.Set[string]
	tenants      map[string]registration.Tenant
	// strictPolicies are the ClusterBaseTemplates with a Fail match in force.
	strictPolicies []templates.Info

	// webhooks is nil while they have to be planned again.
	webhooks *webhooks
}

// webhooks are the entries of both configurations, with plain paths.
type webhooks struct {
	mutating   []registrationv1.MutatingWebhook
	validating []registrationv1.ValidatingWebhook
	// pastKinds is the value of pastKindsAnnotation.
	pastKinds string
	caBundle  []byte
	isWidened bool
	// strictTenants names each namespace and kind that has a BaseTemplate with a Fail match.
	strictTenants []string
	planned       time.Time
}

// follow moves the plan on to a catalog.
func (p *plan) follow(catalog *templates.Catalog, names Names, caBundle []byte) {
	// Planning again now and then retries the conditions that an older API server rejected.
	if p.webhooks != nil && (!bytes.Equal(p.webhooks.caBundle, caBundle) || time.Since(p.webhooks.planned) >= resync) {
		p.webhooks = nil
	}
	changed := catalog.ChangedSince(p.catalog)
	p.catalog = catalog
	if p.tenants == nil {
		p.tenants = map[string]registration.Tenant{}
	}
	if slices.Contains(changed, "") {
		before := p.clusterNames
		p.readCluster(names)
		if !before.Equal(p.clusterNames) {
			changed = sets.KeySet(p.tenants).Insert(changed...).UnsortedList()
		}
	}
	for _, namespace := range changed {
		if namespace != "" {
			p.readTenant(namespace)
		}
	}
}

// registeredKinds returns the template once for each of its kinds. It leaves out a kind that does not
// exist, and one that would put the webhook in front of templates.
func registeredKinds(info templates.Info) []registration.Template {
	var registered []registration.Template
	for _, target := range info.Targets {
		if target.Resource != "" && target.Kind.Group != v1alpha1.GroupVersion.Group {
			registered = append(registered, registration.Template{
				Name: info.Name, Namespace: info.Namespace, Kind: target.Kind, IsFurtherKind: len(registered) > 0,
				OnUpdate: info.OnUpdate, Audit: info.Audit, NotReady: !info.Ready(),
			})
		}
	}
	return registered
}

func (p *plan) readCluster(names Names) {
	next := registration.Config{
		Namespace:          names.Namespace,
		Service:            names.Service,
		Port:               names.ServicePort,
		Timeout:            names.Timeout,
		ChartTemplates:     names.ChartTemplates,
		Annotations:        p.catalog.AnnotationKeys(),
		Kinds:              p.catalog.SandboxKinds(),
		ExcludedNamespaces: p.catalog.ExcludedNamespaces(),
		Templates:          map[schema.GroupKind][]string{},
		PodTemplates:       map[schema.GroupKind][]string{},
	}
	for _, sandbox := range p.catalog.SandboxKinds() {
		next.PodTemplates[sandbox] = p.catalog.PodTemplatePath(sandbox)
	}
	// The templates come lowest layer first, so the top one of each name decides.
	audits := map[string]bool{}
	p.strictPolicies = nil
	for _, info := range p.catalog.TemplatesIn("") {
		for _, template := range registeredKinds(info) {
			next.Updates = append(next.Updates, template)
			next.Kinds = append(next.Kinds, template.Kind)
			next.Templates[template.Kind] = append(next.Templates[template.Kind], info.Name)
			audits[info.Name] = info.Audit
			if info.Match == nil {
				continue
			}
			policy := registration.Policy{Name: info.Name, Kind: template.Kind, Match: *info.Match, Audit: info.Audit}
			next.Policies = append(next.Policies, policy)
			if info.UID != "" && policy.IsStrict() && !template.IsFurtherKind {
				p.strictPolicies = append(p.strictPolicies, info)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(audits)) {
		if audits[name] {
			next.Audits = append(next.Audits, name)
		}
	}
	if !reflect.DeepEqual(next, p.cluster) {
		p.cluster, p.clusterNames, p.webhooks = next, sets.KeySet(audits), nil
	}
}

func (p *plan) readTenant(namespace string) {
	var next registration.Tenant
	for _, info := range p.catalog.TemplatesIn(namespace) {
		for _, template := range registeredKinds(info) {
			next.Add(template, info.Match, p.clusterNames.Has(info.Name))
		}
	}
	if next.Equal(p.tenants[namespace]) {
		return
	}
	p.tenants[namespace], p.webhooks = next, nil
	if next.Equal(registration.Tenant{}) {
		delete(p.tenants, namespace)
	}
}

// config returns all that is to be registered. The caller may change its policies.
func (p *plan) config(caBundle []byte, pastKinds string) registration.Config {
	config := p.cluster
	config.Updates, config.Policies = slices.Clone(config.Updates), slices.Clone(config.Policies)
	config.CABundle, config.PastKinds = caBundle, parseKinds(withKinds(pastKinds, config.Kinds))
	for _, namespace := range slices.Sorted(maps.Keys(p.tenants)) {
		config.AddTenant(p.tenants[namespace])
	}
	return config
}

// planWebhooks does the costly part.
func planWebhooks(config registration.Config) *webhooks {
	strictTenants := sets.New[string]()
	for _, policy := range config.Policies {
		if policy.Namespace != "" && policy.IsStrict() {
			strictTenants.Insert(policy.Namespace + "/" + policy.Kind.String())
		}
	}
	return &webhooks{
		mutating: config.Mutating(), validating: config.Validating(),
		pastKinds: withKinds("", config.PastKinds), caBundle: config.CABundle,
		isWidened: config.Widened(), strictTenants: sets.List(strictTenants), planned: time.Now(),
	}
}
