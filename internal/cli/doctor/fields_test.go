package doctor

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/undercoat-dev/undercoat/templates"
)

func TestACallerWithoutRightsIsNotToldToFixTheTemplates(t *testing.T) {
	denied := apierrors.NewForbidden(runtimeschema.GroupResource{Resource: "clusterbasetemplates"}, "", errors.New("no role allows it"))
	install := &Install{Catalog: func() (*templates.Catalog, error) { return nil, fmt.Errorf("listing the templates: %w", denied) }}
	findings := install.checkFields(t.Context())
	if len(findings) != 1 || findings[0].Fix != "run doctor as someone who may" {
		t.Errorf("got %+v, want only the advice to use other rights", findings)
	}
}
