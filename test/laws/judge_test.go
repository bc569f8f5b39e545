package laws

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/undercoat-dev/undercoat/templates"
)

// pair is a Pod and the templates that it names, lowest first.
type pair struct {
	pod       tree
	names     []string
	templates []tree
	// apply is set for server-side apply, and unset for create.
	apply bool
}

func (p pair) String() string {
	text := fmt.Sprintf("pod (server-side apply: %t): %s", p.apply, encode(p.pod))
	for i, template := range p.templates {
		text += fmt.Sprintf("\n%s: %s", p.names[i], encode(template))
	}
	return text
}

// judge reports whether the pair hit a conflict, and the first law that it breaks.
func (s server) judge(ctx context.Context, catalog *templates.Catalog, p pair) (conflict bool, broken error) {
	pod := naming(p.pod, p.names...)
	online, warnings, err := s.admit(ctx, pod, p.apply)
	if err != nil {
		return false, fmt.Errorf("law 2: %w", err)
	}
	conflict = slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, "is left out") })
	if !p.apply {
		pod = withoutDefaults(pod)
	}
	written := pod
	if s.hasMorePlugins {
		written = asAlwaysPulled(pod)
	}
	if where := lost("", written, online); where != "" {
		return conflict, fmt.Errorf("law 1: %s", where)
	}
	if err := s.judgeSecondPass(ctx, p, online); err != nil {
		return conflict, err
	}
	return conflict, s.judgeOffline(ctx, catalog, pod, online)
}

func (s server) judgeSecondPass(ctx context.Context, p pair, first tree) error {
	first = naming(first, p.names...)
	again := clone(first)
	// The server does not store this false, so the author has to say it again.
	if written, ok := fields(p.pod["spec"])["hostNetwork"]; ok && p.apply {
		fields(again["spec"])["hostNetwork"] = written
	}
	second, _, err := s.admit(ctx, again, p.apply)
	if err != nil {
		return fmt.Errorf("law 3: the result is refused: %w", err)
	}
	if where := difference("", first, naming(second, p.names...)); where != "" {
		return fmt.Errorf("law 3: first pass against second: %s", where)
	}
	return nil
}

func (s server) judgeOffline(ctx context.Context, catalog *templates.Catalog, pod, online tree) error {
	request := templates.Request{Object: []byte(encode(pod))}
	first, err := catalog.Preview(ctx, request)
	if err != nil {
		return fmt.Errorf("law 5: refused offline: %w", err)
	}
	if repeated, err := catalog.Preview(ctx, request); err != nil || !bytes.Equal(first.Patch, repeated.Patch) {
		return errors.Join(errors.New("law 4: the same input gives another patch"), err)
	}
	second, err := catalog.Preview(ctx, templates.Request{Object: first.Object()})
	if err != nil {
		return fmt.Errorf("law 3: the result is refused offline: %w", err)
	}
	if second.Patch != nil {
		return fmt.Errorf("law 3: a second pass offline patches: %s", second.Patch)
	}
	rendered, err := decode(first.Object())
	if err != nil {
		return err
	}
	offline, _, err := s.admit(ctx, naming(rendered), false)
	if err != nil {
		return fmt.Errorf("law 5: the offline result is refused: %w", err)
	}
	if where := difference("", normalized(online), normalized(offline)); where != "" {
		return fmt.Errorf("law 5: online against offline: %s", where)
	}
	return nil
}
