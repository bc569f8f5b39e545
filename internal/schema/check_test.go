package schema

import (
	"strings"
	"testing"

	"github.com/undercoat-dev/undercoat/internal/jsontree"
)

func TestCheck(t *testing.T) {
	pod, container := Named("core/v1.PodSpec"), Named("core/v1.Container")
	custom := widget(t).Schema("v1").Child("spec")
	opts := CheckOptions{
		Skip: func(n *jsontree.Node) bool { return strings.Contains(n.Text(), "{{") },
		FreeForm: func(n *jsontree.Node) *Schema {
			if n.Get("containers") != nil {
				return pod
			}
			return nil
		},
	}
	for _, tc := range []struct {
		sentence string
		schema   *Schema
		value    string
		want     []string // the start of each "path: message"
	}{
		{"a partial value is fine", pod, `{"containers": [{"env": null}, null], "dnsPolicy": ""}`, nil},
		{"all problems come at once", pod, `{"contaners": [], "nodeSelector": {"gpu": true, "zone": 1}}`, []string{
			`contaners: unknown field "contaners"; did you mean containers`,
			"nodeSelector/gpu: must be a string, not a boolean; quote it",
			"nodeSelector/zone: must be a string, not a number; quote it",
		}},
		{"a field one level too high", container, `{"runAsUser": 1}`, []string{`runAsUser: unknown field "runAsUser"; did you mean to put it under securityContext?`}},
		{"a quoted boolean", pod, `{"hostPID": "true"}`, []string{"hostPID: must be true or false, not a string; remove the quotes"}},
		{"a map for a list", pod, `{"containers": {}}`, []string{"containers: must be a list, not a map; start each item"}},
		{"a bad enum lists the values", container, `{"imagePullPolicy": "always"}`, []string{`imagePullPolicy: is "always", but must be one of: Always, IfNotPresent, Never`}},
		{"integers have a size", pod, `{"priority": 2147483648, "activeDeadlineSeconds": 9223372036854775808, "terminationGracePeriodSeconds": 1.5}`, []string{
			"priority: must be an integer from -2147483648", "activeDeadlineSeconds: must be an integer from", "terminationGracePeriodSeconds: must be an integer, with no fraction",
		}},
		{"good quantities", container, `{"resources": {"limits": {"a": 0.5, "b": "1.5Gi", "c": "1e3", "d": ".5", "e": 2}}}`, nil},
		{"bad quantities", container, `{"resources": {"limits": {"a": "1GB", "b": "1e-999999999", "c": 1e999999999, "d": "", "e": "*"}}}`, []string{
			`resources/limits/a: is "1GB", but must be a quantity`, "resources/limits/b", "resources/limits/c", "resources/limits/d", "resources/limits/e",
		}},
		{"a star is any key, but no other integer", container, `{"ports": [{"containerPort": "*", "protocol": "*", "hostPort": "*"}]}`, []string{"ports/0/hostPort"}},
		{"computed scalars are passed over", pod, `{"priority": "{{ .x }}"}`, nil},
		{"bytes and times have a format", Builtin("", "Secret").Schema("v1"), `{"data": {"a": "YQ==", "b": "a!"}, "metadata": {"creationTimestamp": "today"}}`, []string{
			"data/b: must be base64", "metadata/creationTimestamp: must be a time",
		}},
		{"a CRD's good values", custom, `{"size": 9, "code": "ab", "cpu": 1, "parts": [{"id": "*"}], "extra": {"a": 1}, "inner": {"spec": {}}}`, nil},
		{"a CRD's lower bounds", custom, `{"size": 0, "code": "a"}`, []string{"size: must be at least 1", "code: must have a length of at least 2"}},
		{"a CRD's upper bounds", custom, `{"size": 10, "code": "abcd"}`, []string{"size: must be less than 10", "code: must have a length of at most 3"}},
		{"a CRD is stricter than Go", custom, `{"code": "AB", "mode": "", "cpu": 0.5}`, []string{
			"code: must match the pattern", `mode: is "", but must be one of: Fast, Slow`, "cpu: is 0.5, but must be an integer or a string",
		}},
		{"free-form parts are checked by the schema offered", custom, `{"free": {"a": [{"containers": [{"imag": "x"}]}]}, "inner": {"spec": {"containers": 1}}}`, []string{
			"free/a/0/containers/0/imag: unknown field", "inner/spec/containers: must be a list",
		}},
		{"no schema allows anything", nil, `{"a": [1, {"b": true}]}`, nil},
	} {
		t.Run(tc.sentence, func(t *testing.T) {
			problems := tc.schema.Check(jsontree.MustParse(tc.value), opts)
			if len(problems) != len(tc.want) {
				t.Fatalf("got %q, want %q", problems, tc.want)
			}
			for i, p := range problems {
				if got := strings.Join(p.Path, "/") + ": " + p.Message; !strings.HasPrefix(got, tc.want[i]) {
					t.Errorf("got %q, want %q", got, tc.want[i])
				}
			}
		})
	}
}

func TestConvert(t *testing.T) {
	pod, custom := Named("core/v1.PodSpec"), widget(t).Schema("v1").Child("spec")
	const refused = ""
	for _, tc := range []struct {
		sentence   string
		schema     *Schema
		text, want string
	}{
		{"a string stays one", pod.Child("hostname"), "123", `"123"`},
		{"an integer keeps 64 bits", pod.Child("activeDeadlineSeconds"), "9007199254740993\n", "9007199254740993"},
		{"an int32 overflows", pod.Child("priority"), "3000000000", refused},
		{"a word is no integer", pod.Child("priority"), "hunter2", refused},
		{"a boolean", pod.Child("hostPID"), "false", "false"},
		{"yes is no boolean", pod.Child("hostPID"), "yes", refused},
		{"a number", custom.Child("ratio"), "0.25", "0.25"},
		{"NaN is no number", custom.Child("ratio"), "NaN", refused},
		{"a port number", custom.Child("port"), "80", "80"},
		{"a port name", custom.Child("port"), "http", `"http"`},
		{"a quantity is a string", custom.Child("cpu"), "0.5", `"0.5"`},
		{"a bad quantity", custom.Child("cpu"), "hunter2", refused},
		{"a bad enum", pod.Child("dnsPolicy"), "hunter2", refused},
		{"text never becomes structure", pod.Child("nodeSelector"), `{"a":"b"}`, refused},
		{"no schema: a plain number", nil, "-1.5", "-1.5"},
		{"no schema: true", nil, "true", "true"},
		{"no schema: leading zeros are text", nil, "007", `"007"`},
		{"no schema: a hash is text", nil, "12e4567", `"12e4567"`},
		{"no schema: null is text", nil, "null", `"null"`},
	} {
		t.Run(tc.sentence, func(t *testing.T) {
			value, err := tc.schema.Convert(tc.text)
			switch {
			case err != nil && (tc.want != refused || strings.Contains(err.Error(), tc.text)):
				t.Errorf("got the error %q, want %q", err, tc.want)
			case err == nil && value.String() != tc.want:
				t.Errorf("got %s, want %q", value, tc.want)
			}
		})
	}
}
