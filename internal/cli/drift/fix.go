package drift

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

// A controller answers a patch with a burst of status writes. These tries span about three seconds.
var whileStale = wait.Backoff{Steps: 10, Duration: 5 * time.Millisecond, Factor: 2, Jitter: 0.2}

// writeTimeout bounds the writes to one object, which an interrupt does not cut short.
const writeTimeout = time.Minute

func isStale(err error) bool { return errors.Is(err, errStale) }

// errRollout says that an object was left alone because its patch would start a rollout.
var errRollout = errors.New("the patch would start a rollout")

// fixer patches the objects of one kind.
type fixer struct {
	comparer *comparer
	resource resource
	// mayRollOut allows the patches that make a controller replace its Pods.
	mayRollOut bool
}

// outcome is what became of one object.
type outcome struct {
	// patched has the changes that were made. It is nil if there were none.
	patched *Verdict
	// left is what is still wrong with the object.
	left *Verdict
}

// fix brings one object up to date. A failure is part of the outcome, so that the scan goes on.
func (f fixer) fix(ctx context.Context, stored *jsontree.Node) outcome {
	// An interrupt between the two writes would leave the fix as the owner of the template's values.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()

	var p *plan
	var patched *jsontree.Node
	err := retry.OnError(whileStale, isStale, func() (err error) {
		p, patched, err = f.patch(ctx, stored)
		if isStale(err) {
			stored = patched
		}
		return err
	})
	if isGone(err, stored) || passedOver(stored) {
		return outcome{left: &Verdict{}}
	}
	if err != nil {
		left := f.comparer.verdict(ctx, asCreated(withoutOurs(stored)))
		if errors.Is(err, errRollout) {
			f.comparer.markFixable(ctx, withoutOurs(stored), left)
			left.RollsPods = true
		} else {
			left.Failure, left.isInvalid = failureText(err), apierrors.IsInvalid(err)
		}
		return outcome{left: left}
	}

	// The answer counts, and not the plan: admission may have changed the patch on its way.
	restored := patched.WithAt(managedFieldsPath, withoutOurs(stored).At(managedFieldsPath...))
	var result outcome
	if p == nil {
		result.left = f.comparer.verdict(ctx, asCreated(restored))
	} else {
		result.left = f.comparer.verdictAfterPatch(ctx, stored, restored)
		result.patched = &Verdict{Changes: p.changes, RollsPods: p.rollsPods}
	}
	if err := f.restoreManagers(ctx, stored, patched); err != nil && !isGone(err, stored) {
		result.left.Failure = fmt.Sprintf("the manager %s still owns the patched fields: %s", fieldManager, failureText(err))
	}
	return result
}

// patch makes one try, and returns the object as it is afterwards. The plan is nil if nothing was sent.
func (f fixer) patch(ctx context.Context, stored *jsontree.Node) (*plan, *jsontree.Node, error) {
	object := withoutOurs(stored)
	if passedOver(object) {
		return nil, stored, nil
	}
	if verdict := f.comparer.verdict(ctx, asCreated(object)); verdict.clean() || verdict.Refusal != "" {
		return nil, stored, nil
	}
	p, err := f.comparer.plan(ctx, object)
	if err != nil || p == nil {
		return nil, stored, err
	}
	if p.rollsPods && !f.mayRollOut {
		return nil, stored, errRollout
	}

	// The patch is an update like any other, so admission can add to it what the plan has left out,
	// such as a Pod's new image. A dry run shows that while it can still be avoided.
	trial := f.resource
	trial.dryRun = true
	answer, err := trial.patch(ctx, stored, p.patch)
	if err != nil {
		return nil, answer, err
	}
	if stopsContainers(stored, answer) {
		return nil, stored, nil
	}
	if p.rollsPods = f.comparer.restartsPods(ctx, stored, answer); p.rollsPods && !f.mayRollOut {
		return nil, stored, errRollout
	}
	if f.resource.dryRun {
		return p, answer, nil
	}
	patched, err := f.resource.patch(ctx, stored, p.patch)
	return p, patched, err
}

// restoreManagers gives every field the owners that it had before the patch.
func (f fixer) restoreManagers(ctx context.Context, before, patched *jsontree.Node) error {
	if f.resource.dryRun {
		return nil
	}
	current := patched
	return retry.OnError(whileStale, isStale, func() (err error) {
		entries := restoredManagers(managersOf(before), managersOf(patched), managersOf(current))
		isRecreated := !jsontree.Equal(current.At("metadata", "uid"), patched.At("metadata", "uid"))
		if isRecreated || sameManagers(entries, managersOf(current)) {
			return nil
		}
		if len(entries) == 0 {
			// One empty entry is how a client asks the API server to clear the list.
			entries = append(entries, jsontree.NewObject())
		}
		patch := fmt.Appendf(nil, `[{"op":"add","path":"/metadata/managedFields","value":%s}]`, jsontree.NewArray(entries...))
		current, err = f.resource.patch(ctx, current, patch)
		return err
	})
}

// isGone tells the object's own absence from a refusal for want of something else, such as a class.
func isGone(err error, object *jsontree.Node) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsNotFound(err) {
		return false
	}
	return status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == object.At("metadata", "name").Text()
}

// failureText names the fields of an invalid object. The API server's own message quotes their
// values, which can be a whole pod template with its env.
func failureText(err error) string {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || status.ErrStatus.Details == nil {
		return err.Error()
	}
	var faults []string
	for _, cause := range status.ErrStatus.Details.Causes {
		if cause.Field != "" {
			faults = append(faults, fmt.Sprintf("%s (%s)", cause.Field, cause.Type))
		}
	}
	if len(faults) == 0 {
		// This is an admission policy's own message.
		return err.Error()
	}
	return "the API server does not accept " + strings.Join(slices.Compact(faults), ", ")
}
