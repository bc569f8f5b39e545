package kube_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/kube/kubetest"
)

func TestDifferencesShowWhatIsGoneWhereItWas(t *testing.T) {
	container := kubetest.Shape(t, "Pod").Field("spec").Field("containers").Item()
	for _, test := range []struct{ name, before, after, want string }{
		{"equal versions have none", `{env: [{name: A}], tty: true}`, `{tty: true, env: [{name: A}]}`, ``},
		{"fields", `{image: a, tty: true}`, `{image: b, stdin: true}`, `/image="b" /stdin=true -/tty`},
		{"an item that is gone moves the others", `{env: [{name: A}, {name: B, value: b}, {name: C, value: c}]}`, `{env: [{name: B, value: x}, {name: C}]}`,
			`/env/0/value="x" -/env/2/value -/env/0`},
		{"the second of a key", `{env: [{name: A}, {name: A}]}`, `{env: [{name: A}]}`, `-/env/1`},
		{"a list without keys pairs by position", `{args: [a, b]}`, `{args: [a, c]}`, `/args/1="c"`},
		{"and by value if its length changes", `{args: [a, b, c]}`, `{args: [a, c]}`, `-/args/1`},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, difference := range container.Differences(kubetest.Tree(t, test.before), kubetest.Tree(t, test.after)) {
				if difference.After == nil {
					got = append(got, "-"+difference.Pointer)
				} else {
					got = append(got, fmt.Sprint(difference.Pointer, "=", difference.After))
				}
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %s", got, test.want)
			}
		})
	}
}
