package commands

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

// driftOnCopies runs drift through a loopback proxy that lists copies of one real Pod, each without
// an owner and in want of its template. The first continue token has expired.
func driftOnCopies(t testing.TB, pods int) (peakMiB float64) {
	t.Helper()
	needCluster(t)
	pod, err := cluster.Apply(t.Context(), strings.Replace(driftPod("the-name", ""), "namespace: drift", "namespace: default", 1),
		"--dry-run=server", "-o", "json", "--show-managed-fields")
	check(t, err)
	pod = strings.Replace(pod, `"annotations": {`, `"annotations": {"undercoat.dev/template": "builtin.sandbox",`, 1)
	upstream, err := url.Parse(cluster.Config().Host)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(upstream)
	proxy.Transport, err = rest.TransportFor(cluster.Config())
	check(t, err)
	mux := http.NewServeMux()
	mux.Handle("/", proxy)
	mux.HandleFunc("/api/v1/pods", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		token, limit := r.FormValue("continue"), r.FormValue("limit")
		if token == limit {
			w.WriteHeader(http.StatusGone)
			_, _ = fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410,"metadata":{"continue":"0%s"}}`, token)
			return
		}
		from, _ := strconv.Atoi(token)
		size, _ := strconv.Atoi(limit)
		var items []string
		for i := from; i < min(from+size, pods); i++ {
			items = append(items, strings.ReplaceAll(pod, "the-name", "pod-"+strconv.Itoa(i)))
		}
		if token = ""; from+size < pods {
			token = strconv.Itoa(from + size)
		}
		_, _ = fmt.Fprintf(w, `{"metadata":{"continue":%q},"items":[%s]}`, token, strings.Join(items, ","))
	})
	server := httptest.NewServer(mux)
	defer server.Close()
	binary, err := localcluster.Binary()
	check(t, err)
	command := exec.Command(binary, "drift", "-A", "--kubeconfig", writeFile(t, "kubeconfig", fmt.Sprintf(
		"{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}", server.URL)))
	command.Env = []string{"HOME=" + t.TempDir()}
	out, err := command.CombinedOutput()
	if found := strings.Count(string(out), "\n  Pod pod-"); found != pods {
		t.Fatalf("found %d of %d Pods (%v): %s", found, pods, err, out[max(0, len(out)-500):])
	}
	return float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

func TestDriftPagesPastAnExpiredToken(t *testing.T) { driftOnCopies(t, 600) }

func BenchmarkDriftOn20000Pods(b *testing.B) {
	needCluster(b)
	for b.Loop() {
		b.ReportMetric(driftOnCopies(b, 20_000), "peak-MiB")
	}
}
