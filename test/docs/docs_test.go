// Package docs runs the examples in the manual.
//
// A yaml block that starts with "# NAME.yaml" is that file. A console block holds command lines
// after "$ ", each with its output; go test ./test/docs -update writes those anew.
package docs

import (
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/api/v1alpha1"
	"github.com/undercoat-dev/undercoat/internal/jsontree"
	"github.com/undercoat-dev/undercoat/internal/localcluster"
	"github.com/undercoat-dev/undercoat/internal/manifest"
	"github.com/undercoat-dev/undercoat/templates"
)

var (
	update = flag.Bool("update", false, "rewrite the output in console blocks")

	blocks   = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	fileName = regexp.MustCompile(`^# (\S+\.yaml)\n`)
	links    = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	headings = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	check(t, err)
	return string(text)
}

func pages(t *testing.T) []string {
	t.Helper()
	found, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	return append(found, "../../README.md", "../../CONTRIBUTING.md", "../../examples/README.md")
}

func specFields() (names []string) {
	for field := range reflect.TypeFor[v1alpha1.TemplateSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// asTemplate also takes a block that holds only the fields of a spec.
func asTemplate(root *jsontree.Node) *jsontree.Node {
	if strings.HasSuffix(root.Get("kind").Text(), "BaseTemplate") {
		return root
	}
	if slices.ContainsFunc(root.Members(), func(m jsontree.Member) bool { return !slices.Contains(specFields(), m.Key) }) {
		return nil
	}
	return jsontree.MustParse(`{"apiVersion":"undercoat.dev/v1alpha1","kind":"ClusterBaseTemplate","metadata":{"name":"t"}}`).With("spec", root)
}

func TestEveryTemplateInTheManualIsValid(t *testing.T) {
	compiler, err := templates.NewCompiler(templates.Options{})
	check(t, err)
	count := 0
	for _, page := range pages(t) {
		for _, block := range blocks.FindAllStringSubmatch(read(t, page), -1) {
			if block[1] != "yaml" {
				continue
			}
			documents, err := manifest.Parse(page, []byte(block[2]))
			if err != nil {
				t.Error(err)
			}
			for _, document := range documents {
				template := asTemplate(document.Root)
				if template == nil {
					continue
				}
				count++
				source, err := templates.Parse(page, template.Append(nil))
				check(t, err)
				for _, info := range compiler.Compile(templates.Contents{Sources: []*templates.Source{source}}).Templates() {
					for _, problem := range info.Problems {
						if !problem.Pending {
							t.Error(problem)
						}
					}
				}
			}
		}
	}
	if count < 10 {
		t.Errorf("found only %d templates", count)
	}
}

func anchors(text string) (all []string) {
	for _, heading := range headings.FindAllStringSubmatch(blocks.ReplaceAllString(text, ""), -1) {
		plain := regexp.MustCompile(`[^\w\- ]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, strings.ReplaceAll(plain, " ", "-"))
	}
	return all
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range links.FindAllStringSubmatch(blocks.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(read(t, target)), link[2]) {
				t.Errorf("%s: %s leads nowhere", page, link[0])
			}
		}
	}
}

func TestTheReferenceHasAHeadingForEachField(t *testing.T) {
	have := anchors(read(t, "../../docs/templates.md"))
	for _, field := range specFields() {
		if !slices.Contains(have, strings.ToLower(field)) {
			t.Errorf("docs/templates.md has no heading for %s", field)
		}
	}
}

func TestTheCommandLinesGiveTheOutputShown(t *testing.T) {
	binary, err := localcluster.Binary()
	check(t, err)
	cluster, err := localcluster.Start(t.Context(), localcluster.Options{})
	check(t, err)
	t.Cleanup(func() { check(t, cluster.Stop()) })
	check(t, cluster.InstallChart(t.Context(), localcluster.Values{"clusterName": "local", "clusterLabels": map[string]string{"env": "dev"}}))
	_, err = cluster.StartWebhook(t.Context(), localcluster.WebhookOptions{})
	check(t, err)
	programs := t.TempDir()
	check(t, os.Symlink(binary, filepath.Join(programs, "undercoat")))
	check(t, os.Symlink(cluster.Programs.Kubectl, filepath.Join(programs, "kubectl")))

	for _, page := range []string{"../../README.md", "../../docs/tutorial.md"} {
		folder, written := t.TempDir(), read(t, page)
		ran := blocks.ReplaceAllStringFunc(written, func(whole string) string {
			block := blocks.FindStringSubmatch(whole)
			if name := fileName.FindStringSubmatch(block[2]); name != nil {
				check(t, os.WriteFile(filepath.Join(folder, name[1]), []byte(block[2]), 0o600))
			}
			if block[1] != "console" {
				return whole
			}
			session := "```console\n"
			for line := range strings.Lines(block[2]) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					run := cluster.Command(t.Context(), "sh", "-c", `PATH="$0:$PATH"; `+command, programs)
					run.Dir = folder
					output, _ := run.CombinedOutput() // a failure shows in the output
					session += line + string(output)
				}
			}
			if session += "```"; session != whole && !*update {
				t.Errorf("%s shows\n%s\nand the commands give\n%s", page, whole, session)
			}
			return session
		})
		if *update {
			check(t, os.WriteFile(page, []byte(ran), 0o600))
		}
	}
}
