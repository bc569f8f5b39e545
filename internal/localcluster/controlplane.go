package localcluster

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	accountKeyFile  = "serviceaccounts.key"
	tokensFile      = "tokens.csv"
)

// controllers are those that admission tests depend on. The rest would only cost CPU.
var controllers = []string{
	"serviceaccount-controller",
	"root-ca-certificate-publisher-controller",
	"namespace-controller",
	"garbage-collector-controller",
	"deployment-controller",
	"replicaset-controller",
	"job-controller",
	"clusterrole-aggregation-controller",
}

func (c *Cluster) startControlPlane(ctx context.Context) error {
	if err := os.MkdirAll(c.path("logs"), 0o700); err != nil {
		return err
	}
	var etcdPort, peerPort, apiPort int
	for _, port := range []*int{&etcdPort, &peerPort, &apiPort, &c.servicePort} {
		var err error
		if *port, err = freePort(); err != nil {
			return err
		}
	}
	if err := c.startEtcd(ctx, etcdPort, peerPort); err != nil {
		return err
	}
	if err := c.createCredentials(apiPort); err != nil {
		return err
	}
	c.apiServerArgs = append([]string{
		"--etcd-servers=http://" + hostPort(loopback, etcdPort),
		"--bind-address=" + loopback,
		"--secure-port=" + strconv.Itoa(apiPort),
		"--tls-cert-file=" + c.path(servingCertFile),
		"--tls-private-key-file=" + c.path(servingKeyFile),
		"--token-auth-file=" + c.path(tokensFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer=" + c.config.Host,
		"--service-account-key-file=" + c.path(accountKeyFile),
		"--service-account-signing-key-file=" + c.path(accountKeyFile),
		"--allow-privileged",
		// A Service's address is then one that a local process can bind.
		fmt.Sprintf("--service-cluster-ip-range=127.%d.0.0/16", 1+rand.IntN(254)),
		"--advertise-address=" + loopback,
		"--endpoint-reconciler-type=none",
	}, c.options.APIServerArgs...)
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	// The namespace appears a moment after the server is ready.
	err := c.apiServer.waitUntil(ctx, func(ctx context.Context) error {
		return c.createDefaultAccount(ctx, metav1.NamespaceDefault)
	})
	if err != nil || !c.HasControllerManager() {
		return err
	}
	return c.startControllerManager(ctx)
}

// HasControllerManager reports whether controllers run, so that a Deployment gets its Pods.
func (c *Cluster) HasControllerManager() bool {
	return c.Programs.ControllerManager != "" && !c.options.NoControllerManager
}

// KillAPIServer ends kube-apiserver with SIGKILL. etcd keeps the data.
func (c *Cluster) KillAPIServer() { c.apiServer.Kill() }

// StartAPIServer starts kube-apiserver again after KillAPIServer, at the same address.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	server, err := c.run("kube-apiserver", nil, c.Programs.APIServer, c.apiServerArgs...)
	if err != nil {
		return err
	}
	c.apiServer = server
	return server.waitUntil(ctx, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
}

func (c *Cluster) startEtcd(ctx context.Context, clientPort, peerPort int) error {
	clientURL, peerURL := "http://"+hostPort(loopback, clientPort), "http://"+hostPort(loopback, peerPort)
	etcd, err := c.run("etcd", nil, c.Programs.Etcd,
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+clientURL,
		"--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--unsafe-no-fsync",
	)
	if err != nil {
		return err
	}
	return etcd.waitUntil(ctx, func(context.Context) error {
		connection, err := net.Dial("tcp", hostPort(loopback, clientPort))
		if err != nil {
			return err
		}
		return connection.Close()
	})
}

func (c *Cluster) startControllerManager(ctx context.Context) error {
	manager, err := c.run("kube-controller-manager", nil, c.Programs.ControllerManager,
		"--kubeconfig="+c.Kubeconfig,
		"--controllers="+strings.Join(controllers, ","),
		"--root-ca-file="+c.path(servingCertFile),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=200",
		"--kube-api-burst=400",
	)
	if err != nil {
		return err
	}
	return manager.waitUntil(ctx, func(ctx context.Context) error {
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceSystem).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

// createCredentials makes the API server's keys and the administrator's token and client.
func (c *Cluster) createCredentials(apiPort int) error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	accountKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.config = &rest.Config{
		Host:            "https://" + hostPort(loopback, apiPort),
		BearerToken:     cryptorand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: servingCert},
		QPS:             -1,
	}
	if c.Client, err = kubernetes.NewForConfig(c.config); err != nil {
		return err
	}
	c.Kubeconfig = c.path("kubeconfig")
	return errors.Join(
		os.WriteFile(c.path(servingCertFile), servingCert, 0o600),
		os.WriteFile(c.path(servingKeyFile), servingKey, 0o600),
		os.WriteFile(c.path(accountKeyFile), accountKey, 0o600),
		os.WriteFile(c.path(tokensFile), []byte(c.config.BearerToken+",admin,admin,system:masters\n"), 0o600),
		c.writeKubeconfig(c.Kubeconfig, c.config.BearerToken, metav1.NamespaceDefault),
	)
}

func (c *Cluster) writeKubeconfig(path, token, namespace string) error {
	const name = "undercoat-local"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.config.Host, CertificateAuthorityData: c.config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		CurrentContext: name,
	}, path)
}
