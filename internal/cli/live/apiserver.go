package live

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/undercoat-dev/undercoat/internal/apiserver"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/templates"
)

// compileForAPIServer compiles the contents with the API server's version, schemas and feature gates.
// The earlier catalog says which kinds are needed.
func (c *Cluster) compileForAPIServer(ctx context.Context, compiler *templates.Compiler, contents templates.Contents, earlier *templates.Catalog) (*templates.Catalog, error) {
	reader, err := apiserver.NewReader(c.Config, c.Namespace)
	if err != nil {
		return nil, err
	}
	var kinds []schema.GroupKind
	for _, info := range earlier.Templates() {
		for _, target := range info.Targets {
			kinds = append(kinds, target.Kind)
		}
	}
	err = reader.Include(ctx, kinds...)
	server := *reader.Server()
	parsed, versionErr := version.ParseGeneric(server.Version)
	guessesGates := errors.Is(err, apiserver.ErrGatesUnknown) && versionErr == nil
	if guessesGates {
		server.DisabledGates = kube.GatesOffByDefault(parsed)
	}
	contents.APIServer = &server
	catalog := compiler.Compile(contents)

	switch {
	case err == nil:
	case !guessesGates || server.OpenAPI == nil:
		c.warn("%v", err)
	case slices.ContainsFunc(catalog.Templates(), losesAField):
		// Most users who only read may make no dry run, and for most templates that makes no difference.
		c.warn("%v: going by the default gates of %s", err, server.Version)
	}
	return catalog, nil
}

func losesAField(info templates.Info) bool {
	return slices.ContainsFunc(info.Warnings, func(p templates.Problem) bool { return p.Reason == templates.FieldDropped })
}
