package commands

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const identityPod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "shop"}, "spec": {"containers": [{"name": "app", "image": "app"}]}}`

func TestAsAndAsGroupChooseWhoseRightsAreUsed(t *testing.T) {
	needCluster(t)
	_, err := cluster.Kubectl(t.Context(), "create", "clusterrolebinding", "auditors", "--clusterrole=cluster-admin", "--group=auditors")
	check(t, err)

	check(t, undercoatLive(t, "", "doctor", "--as=nobody").gives(0, "you may not read", `User "nobody"`))
	check(t, undercoatLive(t, "", "explain", "--live", "pod/shop", "--as=nobody").gives(1, `User "nobody"`))
	eventually(t, func() error {
		return undercoatLive(t, "", "doctor", "--as=nobody", "--as-group=auditors", "--context=undercoat-local").gives(0, "ok       crds", "ok       admission")
	})
	check(t, undercoatLive(t, "", "doctor", "--as-group=auditors").gives(1, "without impersonating a user"))
	check(t, undercoatLive(t, "", "doctor", "--context=elsewhere").gives(1, "elsewhere"))
	check(t, undercoat(t, identityPod, "render", "--as=nobody", "-").gives(2, "add --live"))
}

// The kubeconfig's token has expired, so the command must get a new one from the issuer and save it.
func TestAKubeconfigWithTheOIDCProviderWorks(t *testing.T) {
	issuer := startIssuer(t)
	own, err := localcluster.Start(t.Context(), localcluster.Options{NoControllerManager: true, APIServerArgs: []string{
		"--oidc-issuer-url=" + issuer.url, "--oidc-client-id=" + oidcClient, "--oidc-ca-file=" + issuer.caFile, "--oidc-username-prefix=oidc:",
	}})
	check(t, err)
	t.Cleanup(func() { check(t, own.Stop()) })
	check(t, own.InstallChart(t.Context(), localcluster.Values{"templates": localcluster.Values{"web": localcluster.Values{}}}))
	_, err = own.Kubectl(t.Context(), "create", "clusterrolebinding", "jane", "--clusterrole=cluster-admin", "--user=oidc:jane")
	check(t, err)

	config, err := clientcmd.LoadFromFile(own.Kubeconfig)
	check(t, err)
	user := config.Contexts[config.CurrentContext].AuthInfo
	config.AuthInfos[user] = &clientcmdapi.AuthInfo{AuthProvider: &clientcmdapi.AuthProviderConfig{Name: "oidc", Config: map[string]string{
		"idp-issuer-url": issuer.url, "idp-certificate-authority": issuer.caFile, "client-id": oidcClient,
		"id-token": issuer.expiredToken, "refresh-token": oidcRefreshToken,
	}}}
	kubeconfig := writeFile(t, "kubeconfig", "")
	check(t, clientcmd.WriteToFile(*config, kubeconfig))

	// The API server fetches the issuer's keys in the background.
	eventually(t, func() error {
		return undercoat(t, identityPod, "render", "--live", "--use=web", "--kubeconfig", kubeconfig, "-").gives(0, "web@")
	})
	saved, err := clientcmd.LoadFromFile(kubeconfig)
	check(t, err)
	if saved.AuthInfos[user].AuthProvider.Config["id-token"] != issuer.currentToken {
		t.Error("the new token was not saved in the kubeconfig")
	}
}

const (
	oidcClient       = "kubernetes"
	oidcRefreshToken = "refresh-me"
)

// oidcIssuer is an OpenID Connect provider on loopback that knows one user, jane.
type oidcIssuer struct {
	url, caFile                string
	expiredToken, currentToken string
}

func startIssuer(t *testing.T) oidcIssuer {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	check(t, err)
	routes := http.NewServeMux()
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)

	encode := base64.RawURLEncoding.EncodeToString
	token := func(expiry time.Time) string {
		claims := fmt.Appendf(nil, `{"iss": %q, "aud": %q, "sub": "jane", "exp": %d}`, server.URL, oidcClient, expiry.Unix())
		signed := encode([]byte(`{"alg": "RS256"}`)) + "." + encode(claims)
		digest := sha256.Sum256([]byte(signed))
		signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
		check(t, err)
		return signed + "." + encode(signature)
	}
	issuer := oidcIssuer{
		url:          server.URL,
		caFile:       writeFile(t, "issuer.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))),
		expiredToken: token(time.Now().Add(-time.Hour)),
		currentToken: token(time.Now().Add(time.Hour)),
	}
	for path, answer := range map[string]string{
		"/.well-known/openid-configuration": fmt.Sprintf(`{"issuer": "%[1]s", "jwks_uri": "%[1]s/keys", "token_endpoint": "%[1]s/token"}`, server.URL),
		"/keys":                             fmt.Sprintf(`{"keys": [{"kty": "RSA", "alg": "RS256", "e": "AQAB", "n": %q}]}`, encode(key.N.Bytes())),
		"/token":                            fmt.Sprintf(`{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, issuer.currentToken),
	} {
		routes.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if path == "/token" && r.FormValue("refresh_token") != oidcRefreshToken {
				http.Error(w, "unknown refresh token", http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, answer) // A client that has left fails the test by itself.
		})
	}
	return issuer
}
