// Package doctor checks that an install works, and says how to fix what does not.
package doctor

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/templates"
)

// Status is how a check went.
type Status string

// The statuses. A warning is for what does not stop admission, or could not be seen.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is one line of the diagnosis.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Fix says what to do. Programs read it under the key "cure".
	Fix string `json:"cure,omitempty"`
}

// Install is what to examine. The names are those in the arguments of `undercoat serve`, which
// nothing has validated, so a fix quotes them for the shell.
type Install struct {
	Client client.Client
	// Deployment is nil if there is none, or with DeploymentForbidden if the caller may not read it.
	Deployment                        *appsv1.Deployment
	DeploymentForbidden               bool
	Namespace, Service, Configuration string
	// Secret holds the CA, and with ProvidedCertificate the serving certificate too.
	Secret              string
	ProvidedCertificate bool
	// ChartTemplates is the ConfigMap with the chart's templates. It is empty if the replicas do not watch one.
	ChartTemplates string
	// Catalog compiles what the webhook has.
	Catalog func() (*templates.Catalog, error)
	// LacksRightsFor reports whether a template of that catalog is not Ready only for want of the caller's rights.
	LacksRightsFor func(*templates.Catalog, templates.Info) bool
	// DryRun returns a pod spec as the API server would store it.
	DryRun func(ctx context.Context, spec *jsontree.Node) (*jsontree.Node, error)

	// ProbeNamespace is where the dry-run Pod goes.
	ProbeNamespace string
	// TemplateNamespace limits the BaseTemplates that are checked. Empty is all.
	TemplateNamespace string
}

// Examine runs every check. It stores nothing in the cluster.
func (in *Install) Examine(ctx context.Context) []Finding {
	admission := in.checkAdmission(ctx)
	var all []Finding
	add := func(check, healthy string, findings []Finding) {
		if len(findings) == 0 {
			findings = []Finding{{Status: OK, Message: healthy}}
		}
		for _, finding := range findings {
			finding.Check = check
			all = append(all, finding)
		}
	}
	registered := in.readRegistration(ctx)
	add("crds", "both are served", in.checkCRDs(ctx))
	add("switch", "mutation is on", in.checkSwitch(registered))
	add("registration", "both webhook configurations lead to the Service", in.checkRegistration(ctx, registered))
	add("certificate", "it is current, and the webhooks trust it", in.checkCertificate(ctx, registered))
	add("replicas", "all are ready", in.checkReplicas(len(admission) == 0))
	add("templates", "all are Ready", in.checkTemplates(ctx))
	add("fields", "the API server keeps what the templates set", in.checkFields(ctx))
	add("admission", "the API server sent a dry-run Pod to Undercoat, which answered", admission)
	return all
}

func failed(fix, format string, args ...any) Finding {
	return Finding{Status: Failed, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func warning(fix, format string, args ...any) Finding {
	return Finding{Status: Warning, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// unreadable reports a failed read of something that the chart creates.
func (in *Install) unreadable(what string, err error) Finding {
	switch {
	case apierrors.IsNotFound(err):
		return failed(in.reinstall(), "%s does not exist", what)
	case apierrors.IsForbidden(err):
		return forbidden(what)
	}
	return failed("check the connection to the API server, and try again", "reading %s: %v", what, err)
}

func forbidden(what string) Finding {
	return warning("run doctor as someone who may", "not checked: you may not read %s", what)
}

func (in *Install) reinstall() string {
	return "install the chart, or run `helm upgrade` on its release in " + printable.ShellWord(in.Namespace)
}

func (in *Install) readLog() string {
	return "kubectl logs -n " + printable.ShellWord(in.Namespace) + " -l app.kubernetes.io/name=undercoat --prefix --tail=50"
}
