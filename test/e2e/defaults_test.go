package e2e

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/kube"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/internal/schema"
)

// notDefaults are what a webhook is sent besides the author's values and the table's.
// Each pattern is matched against the kind and a JSON pointer.
var notDefaults = regexp.MustCompile("^(" + strings.Join([]string{
	// The server's bookkeeping, which no template can set.
	`\w+/metadata/(namespace|creationTimestamp|managedFields)`,
	`\w+(/spec/volumeClaimTemplates/\d+)?/status`,
	`DaemonSet/metadata/annotations/deprecated.daemonset.template.generation`,
	`Namespace/metadata/labels/kubernetes.io~1metadata.name`,
	`StatefulSet/spec/volumeClaimTemplates/\d+/(apiVersion|kind)`,
	// Admission plugins.
	`Pod/spec/(serviceAccount|serviceAccountName|priority|preemptionPolicy)`,
	`PersistentVolume(Claim)?/metadata/finalizers`,
}, "|") + ")(/|$)")

func TestTheTableHoldsEveryDefaultThatAWebhookIsSent(t *testing.T) {
	ns := newNamespace(t, "defaults")
	var arrivals sync.Map
	startNeighbour(t, func(object *jsontree.Node) string {
		arrivals.Store(kindAndName(object), object)
		return ""
	})
	text, err := os.ReadFile("testdata/minimal.yaml")
	check(t, err)
	manifests := strings.Split(string(text), "---\n")
	minor, err := localcluster.KubernetesMinor(t.Context())
	check(t, err)
	if minor < 34 {
		manifests = slices.DeleteFunc(manifests, func(manifest string) bool { return strings.HasPrefix(manifest, "# Needs a recent server.") })
	}
	for i, manifest := range manifests {
		manifests[i] = forNeighbour(manifest)
	}
	check(t, dryRun(ns, strings.Join(manifests, "---\n")).err)

	for _, manifest := range manifests {
		asJSON, err := yaml.YAMLToJSON([]byte(manifest))
		check(t, err)
		sent := jsontree.MustParse(string(asJSON))
		t.Run(kindAndName(sent), func(t *testing.T) {
			arrived, ok := arrivals.Load(kindAndName(sent))
			if !ok {
				t.Fatal("the webhook was not sent this object")
			}
			kind, apiVersion := kube.KindOf(sent), sent.Get("apiVersion").Text()
			shape := kube.ShapeOf(schema.Builtin(kind.Group, kind.Kind), apiVersion[strings.Index(apiVersion, "/")+1:])
			table, server := map[string]string{}, map[string]string{}
			flatten(table, kind.Kind, kube.WithDefaults(sent, shape))
			flatten(server, kind.Kind, withoutPluginItems(arrived.(*jsontree.Node)))
			for _, path := range slices.Sorted(maps.Keys(server)) {
				if table[path] != server[path] && !notDefaults.MatchString(path) {
					t.Errorf("%s: the server fills in %s, and the table in internal/kube gives %s", path, server[path], cmp.Or(table[path], "nothing"))
				}
			}
		})
	}
}

func kindAndName(object *jsontree.Node) string {
	return object.Get("kind").Text() + " " + object.At("metadata", "name").Text()
}

// flatten records each scalar under its path.
func flatten(into map[string]string, path string, node *jsontree.Node) {
	switch node.Kind() {
	case jsontree.Object:
		for _, member := range node.Members() {
			flatten(into, path+"/"+jsontree.EscapeKey(member.Key), member.Value)
		}
	case jsontree.Array:
		for i, item := range node.Items() {
			flatten(into, path+"/"+strconv.Itoa(i), item)
		}
	case jsontree.Null: // counts as absent
	default:
		into[path] = node.String()
	}
}

// withoutPluginItems drops the token volume, its mounts and the two tolerations that plugins add.
func withoutPluginItems(node *jsontree.Node) *jsontree.Node {
	switch node.Kind() {
	case jsontree.Object:
		return node.MapMembers(func(_ string, value *jsontree.Node) *jsontree.Node { return withoutPluginItems(value) })
	case jsontree.Array:
		return node.MapItems(func(_ int, item *jsontree.Node) *jsontree.Node {
			key := item.Get("key").Text()
			if strings.HasPrefix(item.Get("name").Text(), "kube-api-access-") ||
				key == "node.kubernetes.io/not-ready" || key == "node.kubernetes.io/unreachable" {
				return nil
			}
			return withoutPluginItems(item)
		})
	default:
		return node
	}
}
