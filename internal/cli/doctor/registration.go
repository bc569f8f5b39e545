package doctor

import (
	"context"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/printable"
)

// configuration is what the two kinds of webhook configuration share.
type configuration struct {
	name    string
	err     error
	off     bool
	clients []registrationv1.WebhookClientConfig
}

// registration is the mutating configuration, then the validating one.
type registration [2]configuration

func (in *Install) readRegistration(ctx context.Context) registration {
	var mutating registrationv1.MutatingWebhookConfiguration
	var validating registrationv1.ValidatingWebhookConfiguration
	key := client.ObjectKey{Name: in.Configuration}
	r := registration{
		{name: "MutatingWebhookConfiguration " + key.Name, err: in.Client.Get(ctx, key, &mutating)},
		{name: "ValidatingWebhookConfiguration " + key.Name, err: in.Client.Get(ctx, key, &validating)},
	}
	r[0].off = metav1.HasAnnotation(mutating.ObjectMeta, v1alpha1.OffAnnotation)
	for _, hook := range mutating.Webhooks {
		r[0].clients = append(r[0].clients, hook.ClientConfig)
	}
	for _, hook := range validating.Webhooks {
		r[1].clients = append(r[1].clients, hook.ClientConfig)
	}
	return r
}

func (in *Install) checkSwitch(r registration) []Finding {
	switch mutating := r[0]; {
	case mutating.err != nil:
		return []Finding{warning("follow the advice of the registration check", "not checked: %s was not read", mutating.name)}
	case mutating.off:
		fix := "kubectl annotate mutatingwebhookconfiguration " + printable.ShellWord(in.Configuration) + " " + v1alpha1.OffAnnotation + "- && undercoat drift -A"
		return []Finding{failed(fix, "mutation is switched off, so new objects get no template, and updates can undo one")}
	}
	return nil
}

func (in *Install) checkRegistration(ctx context.Context, r registration) (findings []Finding) {
	var service corev1.Service
	serviceName := "Service " + in.Namespace + "/" + in.Service
	serviceErr := in.Client.Get(ctx, client.ObjectKey{Namespace: in.Namespace, Name: in.Service}, &service)
	if serviceErr != nil {
		findings = append(findings, in.unreadable(serviceName, serviceErr))
	}
	astray := func(to registrationv1.WebhookClientConfig) bool {
		if to.Service == nil || to.Service.Namespace != in.Namespace || to.Service.Name != in.Service {
			return true
		}
		return serviceErr == nil && to.Service.Port != nil &&
			!slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool { return port.Port == *to.Service.Port })
	}
	fix := "a running leader writes it, so look for a tool that overwrites it, and read the log: " + in.readLog()
	for _, c := range r {
		switch {
		case c.err != nil:
			findings = append(findings, in.unreadable(c.name, c.err))
		case len(c.clients) == 0 && !c.off:
			findings = append(findings, failed(fix, "%s has no webhooks", c.name))
		case slices.ContainsFunc(c.clients, astray):
			findings = append(findings, failed(fix, "%s does not lead to a port of %s", c.name, serviceName))
		}
	}
	return findings
}
