package cli

import (
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // This registers the kubeconfig's "auth-provider: oidc".
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/undercoat-dev/undercoat/internal/cli/live"
)

// clusterFlags find a cluster and say who is calling, as kubectl's flags of the same names do.
type clusterFlags struct {
	kubeconfig       string
	installNamespace string
	overrides        clientcmd.ConfigOverrides
}

func (f *clusterFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "the kubeconfig `FILE`; by default $KUBECONFIG or ~/.kube/config")
	flags.StringVar(&f.installNamespace, "install-namespace", "", "the `NAMESPACE` in which Undercoat runs; by default the one that its webhooks lead to")

	names := clientcmd.RecommendedConfigOverrideFlags("")
	// Each command has its own --namespace. Beside --cluster-name and a template's request.userInfo,
	// --cluster and --user would not be taken for entries of a kubeconfig.
	names.ContextOverrideFlags = clientcmd.ContextOverrideFlags{}
	// The API server has had no basic authentication since Kubernetes 1.19.
	names.AuthOverrideFlags.Username = clientcmd.FlagInfo{}
	names.AuthOverrideFlags.Password = clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(&f.overrides, flags, names)
}

// impersonation returns what --as, --as-uid and --as-group ask for, and whether any of them was given.
func (f *clusterFlags) impersonation() (as rest.ImpersonationConfig, given bool) {
	user := f.overrides.AuthInfo
	as = rest.ImpersonationConfig{UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups}
	return as, as.UserName != "" || as.UID != "" || len(as.Groups) > 0
}

// connect returns the cluster and the namespace of the context. It makes no request yet.
func (f *clusterFlags) connect() (*live.Cluster, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	loaded := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	config, err := loaded.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured: give --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	namespace, _, err := loaded.Namespace()
	if err != nil {
		return nil, "", err
	}
	// In a Pod without a kubeconfig, clientcmd falls back on the ServiceAccount. --as must hold there too.
	if as, given := f.impersonation(); given && config.Impersonate.UserName == "" {
		config.Impersonate = as
	}
	config.UserAgent = "undercoat"
	config.QPS = -1 // The API server's own priority and fairness limits the rate.
	config.WarningHandler = rest.NoWarnings{}
	ctrllog.SetLogger(logr.Discard())
	cluster, err := live.Connect(config)
	if err != nil {
		return nil, "", err
	}
	cluster.Namespace, cluster.InstallNamespace = namespace, f.installNamespace
	return cluster, namespace, nil
}
