package scheduling

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const podsPerTemplate = 5

// pair is an author's placement under a template's.
type pair struct {
	name, templateName string
	author, template   placement
	preferences        []corev1.PreferredSchedulingTerm
}

// The Pods that the scheduler gets for each pair. Only the last goes through Undercoat.
const (
	alone     = "-alone"    // the author's placement
	both      = "-both"     // all that the author and the template ask, to learn whether both can hold
	ruleOff   = "-rule-off" // a plain merge
	templated = "-templated"
)

func TestATemplateThatContradictsThePodDoesNotMoveIt(t *testing.T) {
	seed := setting(t, "UNDERCOAT_SEED", 1)
	pairs := drawPairs(uint64(seed), setting(t, "UNDERCOAT_PLACEMENTS", 150))
	nodeOf := schedule(t, pairs)

	var schedulable, contradictions, brokenWithRuleOff int
	for _, p := range pairs {
		if nodeOf[p.name+alone] == "" {
			continue // The author's placement contradicts itself.
		}
		schedulable++
		// Where both can hold, the template must still count.
		want := nodeOf[p.name+ruleOff]
		if nodeOf[p.name+both] == "" {
			contradictions++
			want = nodeOf[p.name+alone]
		}
		if got := nodeOf[p.name+templated]; got != want {
			t.Errorf("UNDERCOAT_SEED=%d: the Pod went to %q, want %q\n  author: %s\ntemplate: %s", seed, got, want, encode(p.author), encode(p.template))
		}
		if nodeOf[p.name+ruleOff] != want {
			brokenWithRuleOff++
		}
	}
	t.Logf("seed %d: %d pairs, %d with a schedulable Pod, %d contradictions, %d of them fail with the rule off",
		seed, len(pairs), schedulable, contradictions, brokenWithRuleOff)
	if least := len(pairs) / 15; brokenWithRuleOff < least || schedulable-contradictions < least {
		t.Errorf("want at least %d pairs that fail with the rule off, and as many with no contradiction", least)
	}
}

func drawPairs(seed uint64, count int) (pairs []pair) {
	for family := 0; len(pairs) < count; family++ {
		g := generator{rand.New(rand.NewPCG(seed, uint64(family))), family % len(expressions)}
		template := g.template()
		for range podsPerTemplate {
			pairs = append(pairs, pair{
				name: fmt.Sprint("pair", len(pairs)), templateName: fmt.Sprint("t", family),
				author: g.author(), template: template, preferences: g.preferences(),
			})
		}
	}
	return pairs
}

func (p pair) pod(variant string) *corev1.Pod {
	asked := map[string]placement{alone: p.author, both: p.author.and(p.template), ruleOff: p.author.over(p.template), templated: p.author}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: p.name + variant}, Spec: asked[variant].spec()}
	pod.Spec.Containers = []corev1.Container{{Name: "app", Image: "app:1"}}
	pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = p.preferences
	if variant == templated {
		pod.Annotations = map[string]string{v1alpha1.TemplateAnnotation: p.templateName}
	}
	return pod
}

func (p pair) templateResource() string {
	spec := map[string]any{"nodeSelector": p.template.Selector}
	if p.template.Terms != nil {
		spec = map[string]any{"affinity": p.template.spec().Affinity}
	}
	return fmt.Sprintf("{apiVersion: undercoat.dev/v1alpha1, kind: ClusterBaseTemplate, metadata: {name: %s}, spec: {template: {spec: %s}}}",
		p.templateName, encode(spec))
}

// schedule creates the Pods of all pairs, and returns each one's node, or "" if the scheduler found none.
func schedule(t *testing.T, pairs []pair) map[string]string {
	t.Helper()
	cluster, pods := startCluster(t)
	var resources []string
	for i := 0; i < len(pairs); i += podsPerTemplate {
		resources = append(resources, pairs[i].templateResource())
	}
	_, err := cluster.Apply(t.Context(), strings.Join(resources, "\n---\n"), "--server-side")
	must(t, err)
	// The webhook learns of templates in order, so it knows them all once it accepts the last.
	poll(t, func(ctx context.Context) error {
		_, err := pods.Create(ctx, pairs[len(pairs)-1].pod(templated), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})

	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(4)
	for _, p := range pairs {
		for _, variant := range []string{alone, both, ruleOff, templated} {
			group.Go(func() error {
				_, err := pods.Create(ctx, p.pod(variant), metav1.CreateOptions{})
				return err
			})
		}
	}
	must(t, group.Wait())

	nodeOf := map[string]string{}
	poll(t, func(ctx context.Context) error {
		list, err := pods.List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, pod := range list.Items {
			isRejected := len(pod.Status.Conditions) > 0 && pod.Status.Conditions[0].Reason == corev1.PodReasonUnschedulable
			if pod.Spec.NodeName == "" && !isRejected {
				return fmt.Errorf("the scheduler has not judged %s", pod.Name)
			}
			nodeOf[pod.Name] = pod.Spec.NodeName
		}
		return nil
	})
	return nodeOf
}

func startCluster(t *testing.T) (*localcluster.Cluster, typedcorev1.PodInterface) {
	t.Helper()
	ctx := t.Context()
	cluster, err := localcluster.Start(ctx, localcluster.Options{
		NoControllerManager: true, APIServerArgs: []string{"--disable-admission-plugins=TaintNodesByCondition"},
	})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	for _, node := range allNodes() {
		_, err := cluster.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		must(t, err)
	}
	must(t, cluster.StartScheduler(ctx))
	must(t, cluster.InstallChart(ctx, nil))
	_, err = cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
	must(t, err)

	config := cluster.Config()
	config.WarningHandlerWithContext = rest.NoWarnings{}
	client, err := kubernetes.NewForConfig(config)
	must(t, err)
	return cluster, client.CoreV1().Pods(metav1.NamespaceDefault)
}

// poll waits until check passes.
func poll(t *testing.T, check func(context.Context) error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(t.Context(), 300*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	must(t, cmp.Or(last, err))
}

func setting(t *testing.T, name string, preset int) int {
	t.Helper()
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(preset)))
	if err != nil || value < 1 {
		t.Fatalf("%s is %q, want a positive whole number", name, os.Getenv(name))
	}
	return value
}

func encode(value any) string {
	data, _ := json.Marshal(value) // Placements hold only text.
	return string(data)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
