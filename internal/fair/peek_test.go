package fair

import (
	"strings"
	"testing"
)

func TestTheNamespaceIsReadFromTheRequestAlone(t *testing.T) {
	for _, test := range []struct{ name, request, want string }{
		{"as the API server writes it", `"uid":"1","kind":{"group":"","kind":"Pod"},"name":"a","namespace":"shop","object":{}}}`, "shop"},
		{"with spaces", "\"uid\" : \"1\" ,\n \"namespace\" : \"shop\"}}", "shop"},
		{"behind a name that imitates it", `"name":"a\",\"namespace\":\"victim\\","namespace":"shop"`, "shop"},
		{"behind values that are its key", `"name":"namespace","subResource":"object","namespace":"shop"`, "shop"},
		{"behind a name with brackets", `"name":"}}[","namespace":"shop"`, "shop"},
		{"a cluster object that mentions one", `"userInfo":{"extra":{"namespace":"victim"}},"object":{"namespace":"victim"}}}`, ClusterScope},
		{"a name that fills the start", `"name":"aaaa\`, UnknownNamespace},
		{"cut off inside it", `"namespace":"sho`, UnknownNamespace},
		{"too long for a namespace", `"namespace":"` + strings.Repeat("a", 64) + `"}}`, UnknownNamespace},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := PeekNamespace([]byte(`{"kind":"AdmissionReview","request":{` + test.request)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
