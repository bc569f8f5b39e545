// Package apiserver asks an API server what the engine must know of it: its version, its schemas of
// the built-in kinds that templates target, and the feature gates that hide fields.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/runtime"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/schema"
	"github.com/undercoat-dev/undercoat/templates"
)

// ErrGatesUnknown marks the failure of the dry runs that show which feature gates are off.
var ErrGatesUnknown = errors.New("cannot tell which feature gates are off")

// Reader remembers what it has read. Where a read fails, the last answer stands. It is safe for concurrent use.
type Reader struct {
	discovery *discovery.DiscoveryClient
	// namespace is where the dry runs go.
	namespace string
	// turn lets one caller read at a time, and lets the others give up when their context ends.
	turn  *semaphore.Weighted
	state atomic.Pointer[state]
}

// state is never changed once it is stored.
type state struct {
	server *templates.APIServer
	// kinds are all that were asked for. They only grow, and there are few built-in kinds.
	kinds []runtimeschema.GroupKind
	// parsed identifies the kinds and the documents that server.OpenAPI was made from.
	parsed string
	// knowsGates says that the gates were probed in this version of the server.
	knowsGates bool
}

// NewReader makes no request yet. The namespace is for dry runs.
func NewReader(config *rest.Config, namespace string) (*Reader, error) {
	config = rest.CopyConfig(config)
	// Pod Security warns of each probe, which is of no use to anyone.
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	r := &Reader{discovery: client, namespace: namespace, turn: semaphore.NewWeighted(1)}
	r.state.Store(&state{server: &templates.APIServer{}})
	return r, nil
}

// Server returns what is known so far, without waiting. The pointer changes only when that does.
func (r *Reader) Server() *templates.APIServer { return r.state.Load().server }

// Include reads the schemas of Pods and of those kinds that are built in, and the first time all the
// rest too. It makes no request if they have all been asked for before.
func (r *Reader) Include(ctx context.Context, kinds ...runtimeschema.GroupKind) error {
	if known := r.state.Load().kinds; len(withBuiltins(known, kinds)) == len(known) {
		return nil
	}
	return r.read(ctx, kinds, false)
}

// Refresh follows an upgrade of the server, with two small requests when there was none. A gate can
// change with no sign in either, so probeGates asks for the dry runs again.
func (r *Reader) Refresh(ctx context.Context, probeGates bool) error {
	return r.read(ctx, nil, probeGates)
}

func withBuiltins(known, kinds []runtimeschema.GroupKind) []runtimeschema.GroupKind {
	all := slices.Clip(known)
	for _, kind := range append(slices.Clip(kinds), kube.Pod) {
		if !slices.Contains(all, kind) && schema.Builtin(kind.Group, kind.Kind) != nil {
			all = append(all, kind)
		}
	}
	return all
}

func (r *Reader) read(ctx context.Context, kinds []runtimeschema.GroupKind, probeGates bool) error {
	if err := r.turn.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("waiting to read the API server's schemas: %w", err)
	}
	defer r.turn.Release(1)
	last := r.state.Load()
	next, server := *last, *last.server
	next.kinds, next.server = withBuiltins(last.kinds, kinds), &server

	err := errors.Join(r.readVersion(ctx, &next), r.readSchemas(ctx, &next))
	if probeGates || !last.knowsGates || server.Version != last.server.Version {
		gates, probeErr := r.disabledGates(ctx)
		if next.knowsGates = probeErr == nil; next.knowsGates {
			server.DisabledGates = gates
		} else {
			err = errors.Join(err, fmt.Errorf("%w: %w", ErrGatesUnknown, probeErr))
		}
	}
	if server.Version == last.server.Version && server.OpenAPI == last.server.OpenAPI && slices.Equal(server.DisabledGates, last.server.DisabledGates) {
		next.server = last.server
	}
	r.state.Store(&next)
	return err
}

func (r *Reader) readVersion(ctx context.Context, into *state) error {
	info, err := r.discovery.ServerVersionWithContext(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the API server's version: %w", err)
	}
	into.server.Version = info.GitVersion
	// A server that emulates an earlier version behaves as that one. Some providers add a + to the minor.
	if emulated := strings.TrimSuffix(info.EmulationMinor, "+"); emulated != "" && emulated != strings.TrimSuffix(info.Minor, "+") {
		into.server.Version = "v" + info.EmulationMajor + "." + emulated + ".0"
	}
	return nil
}

func (r *Reader) readSchemas(ctx context.Context, into *state) error {
	const failed = "cannot read the API server's OpenAPI, so templates are checked against the schemas read earlier, or else the built-in ones: %w"
	listed, err := openapi.NewClientWithContext(r.discovery.RESTClient()).PathsWithContext(ctx)
	if err != nil {
		return fmt.Errorf(failed, err)
	}
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(listed)), func(path string) bool {
		return !slices.ContainsFunc(into.kinds, func(kind runtimeschema.GroupKind) bool { return isVersionOf(path, kind.Group) })
	})
	if len(paths) == 0 {
		return fmt.Errorf(failed, errors.New("it lists no document for Pods"))
	}
	// Each document's address ends in a hash of its content.
	identity := fmt.Sprint(into.kinds)
	for _, path := range paths {
		identity += " " + listed[path].ServerRelativeURL()
	}
	if identity == into.parsed {
		return nil
	}
	documents := make([][]byte, len(paths))
	for i, path := range paths {
		if documents[i], err = listed[path].SchemaWithContext(ctx, runtime.ContentTypeJSON); err != nil {
			return fmt.Errorf(failed, err)
		}
	}
	parsed, err := templates.ParseOpenAPI(into.kinds, documents...)
	if err != nil {
		return fmt.Errorf(failed, err)
	}
	into.server.OpenAPI, into.parsed = parsed, identity
	return nil
}

// isVersionOf takes a path such as api/v1 or apis/apps/v1.
func isVersionOf(path, group string) bool {
	if group == "" {
		return strings.HasPrefix(path, "api/")
	}
	return strings.HasPrefix(path, "apis/"+group+"/")
}
