package cli

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admission/v1"
)

const pingReview = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"ping","operation":"CREATE",
"kind":{"version":"v1","kind":"Pod"},"object":{"apiVersion":"v1","kind":"Pod",
"metadata":{"namespace":"kube-system","annotations":{"undercoat.dev/template":"builtin.restricted"}},"spec":{"containers":[{"name":"ping","image":"ping:1"}]}}}}`

func newPingCommand() *cobra.Command {
	var url string
	command := &cobra.Command{
		Use:   "ping --url URL",
		Short: "Check that a webhook answers with a patch",
		Long: `Ping sends a made-up Pod to a running webhook and expects a patch. It is what
helm test runs. It sends nothing of yours, and does not verify the certificate.`,
		Example: `  undercoat ping --url https://undercoat.undercoat-system.svc:443`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			request, err := http.NewRequestWithContext(cmd.Context(), http.MethodPost, strings.TrimSuffix(url, "/")+"/mutate", strings.NewReader(pingReview))
			if err != nil {
				return usageError(err)
			}
			request.Header.Set("Content-Type", "application/json")
			client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer func() { _ = response.Body.Close() }()
			var review admissionv1.AdmissionReview
			switch err := json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&review); {
			case err != nil || review.Response == nil:
				return fmt.Errorf("%s answered %s with no AdmissionReview: check that it is Undercoat's webhook port", url, response.Status)
			case review.Response.Result != nil:
				return fmt.Errorf("the webhook refused the Pod: %s", review.Response.Result.Message)
			case len(review.Response.Patch) == 0:
				return errors.New("the webhook gave no patch for builtin.restricted")
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "ok")
			return err
		},
	}
	command.Flags().StringVar(&url, "url", "", "the webhook's `URL`, without a path")
	_ = command.MarkFlagRequired("url") // the flag exists
	return command
}
