package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/undercoat-dev/undercoat/certs"
	"github.com/undercoat-dev/undercoat/internal/printable"
	"github.com/undercoat-dev/undercoat/internal/server"
)

type serveFlags struct {
	engine     engineFlags
	server     server.Options
	standalone bool
	kubeconfig string
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the admission webhook",
		Long: `Run the admission webhook, at POST /mutate.

In a cluster it reads ClusterBaseTemplates and BaseTemplates, keeps its own certificates, and fills
in the chart's webhook configurations. With --standalone it needs no cluster.

The -t paths are reloaded when they change. While one is bad, or would switch a policy off, the last
good ones stay in force.`,
		Example: `  # Serve a folder of templates with a certificate of your own.
  undercoat serve --standalone --cert-dir certs -t templates --listen 127.0.0.1:10250`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := f.options()
			if err != nil {
				return err
			}
			log := logr.FromSlogHandler(slog.NewJSONHandler(printable.JSON(cmd.ErrOrStderr()), nil))
			ctrllog.SetLogger(log)
			klog.SetLogger(log)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			return server.Run(logr.NewContext(ctx, log), options)
		},
	}
	flags, names := cmd.Flags(), &f.server.Names
	f.engine.register(flags)
	flags.StringVar(&f.server.Listen, "listen", ":10250", "`address` of the webhook, or 0 for none")
	flags.StringVar(&f.server.MetricsListen, "metrics-listen", ":8080", "`address` of /metrics, or 0 for none")
	flags.StringVar(&f.server.HealthListen, "health-listen", ":8081", "`address` of /healthz and /readyz, or 0 for none")
	flags.BoolVar(&f.standalone, "standalone", false, "use no cluster: templates come from -t, the certificate from --cert-dir")
	flags.StringVar(&f.server.CertDir, "cert-dir", "", "`folder` with tls.crt and tls.key, for --standalone")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "`file` that names the cluster; the Pod's own cluster when left out")
	flags.StringVar(&names.Namespace, "namespace", "undercoat-system", "`name` of Undercoat's own namespace")
	flags.StringVar(&names.Service, "service", "undercoat", "`name` of the Service in front of the webhook")
	flags.Int32Var(&names.ServicePort, "service-port", 443, "`port` of that Service")
	flags.StringVar(&names.CASecret, "ca-secret", "undercoat-ca", "`name` of the Secret that holds the CA")
	flags.StringVar(&names.CertSecret, "cert-secret", "", "`name` of a Secret with tls.crt, tls.key and ca.crt to serve, in place of --ca-secret")
	flags.DurationVar(&names.CALifetime, "ca-lifetime", certs.DefaultCALifetime, "how long a CA is valid; the next is made halfway")
	flags.DurationVar(&names.CertLifetime, "cert-lifetime", certs.DefaultCertLifetime, "how long a serving certificate is valid; the next is made halfway")
	flags.StringVar(&names.Lease, "lease", "undercoat", "`name` of the Lease that picks the leader")
	flags.StringVar(&names.Configuration, "webhook-configuration", "undercoat", "`name` of the two webhook configurations")
	flags.StringVar(&names.ChartTemplates, "templates-configmap", "", "`name` of the ConfigMap that is mounted at the first -t path, to watch in place of its files")
	flags.StringVar(&names.Image, "image", "", "the `image` that runs; a write of that ConfigMap which comes with another is never refused")
	flags.DurationVar(&names.Timeout, "timeout", 10*time.Second, "how long the API server waits for the webhook, from 1s to 30s")
	flags.BoolVar(&f.server.ReadOwners, "read-owners", true, "read a Pod's workload, to keep a value that its author wrote and that equals the default")
	flags.StringSliceVar(&f.engine.readConfigMaps, "read-configmap", []string{}, "a ConfigMap that the configMap generator may name, as `NAMESPACE/NAME` (repeatable)")
	flags.IntVar(&f.engine.tolerationSeconds, "default-toleration-seconds", 300, "the `seconds` of the not-ready and unreachable tolerations that the API server gives a Pod")
	flags.DurationVar(&f.server.Drain, "drain", 0, "how long to keep answering after SIGTERM, while not ready")
	return cmd
}

func (f *serveFlags) options() (options server.Options, err error) {
	if err := f.check(); err != nil {
		return options, usageError(err)
	}
	options = f.server
	options.Paths = f.engine.paths
	if options.Names.ChartTemplates != "" {
		// A kubelet renews the mount up to a minute late, and each node on its own.
		options.Paths = options.Paths[1:]
	}
	options.Engine, err = f.engine.options()
	options.Engine.Namespace = options.Names.Namespace
	options.Names.ReadConfigMaps = options.Engine.ReadConfigMaps
	if f.standalone {
		options.Engine.ReadConfigMaps = nil // A generator may name any ConfigMap in the files.
	}
	if err != nil || f.standalone {
		return options, err
	}
	options.Cluster, err = clusterConfig(f.kubeconfig)
	return options, err
}

func (f *serveFlags) check() error {
	for _, address := range []string{f.server.Listen, f.server.MetricsListen, f.server.HealthListen} {
		if _, _, err := net.SplitHostPort(address); err != nil && address != "0" {
			return fmt.Errorf("cannot listen on %q: write HOST:PORT, :PORT, or 0 for none", address)
		}
	}
	switch port := f.server.Names.ServicePort; {
	case f.standalone && f.server.CertDir == "":
		return errors.New("--standalone needs --cert-dir, a folder with tls.crt and tls.key")
	case f.standalone && f.kubeconfig != "":
		return errors.New("--standalone uses no cluster: leave out --kubeconfig")
	case !f.standalone && f.server.CertDir != "":
		return errors.New("--cert-dir needs --standalone: in a cluster, Undercoat makes its own certificates or reads --cert-secret")
	case f.standalone && f.server.Names.CertSecret != "":
		return errors.New("--standalone reads no Secret: leave out --cert-secret")
	case f.standalone && f.server.Names.ChartTemplates != "":
		return errors.New("--standalone reads no ConfigMap: leave out --templates-configmap")
	case f.standalone && len(f.engine.readConfigMaps) > 0:
		return errors.New("--standalone reads no ConfigMap from a cluster: leave out --read-configmap, and give its manifest with -t")
	case f.server.Names.ChartTemplates != "" && len(f.engine.paths) == 0:
		return errors.New("--templates-configmap takes the place of the first -t path: give the folder where it is mounted")
	case f.server.Names.CALifetime < certs.MinLifetime:
		return fmt.Errorf("--ca-lifetime %s is too short: give %s or more", f.server.Names.CALifetime, certs.MinLifetime)
	case f.server.Names.CertLifetime < certs.MinLifetime:
		return fmt.Errorf("--cert-lifetime %s is too short: give %s or more", f.server.Names.CertLifetime, certs.MinLifetime)
	case f.server.Names.Timeout < time.Second || f.server.Names.Timeout > 30*time.Second:
		return fmt.Errorf("--timeout %s is not between 1s and 30s", f.server.Names.Timeout)
	case port < 1 || port > 65535:
		return fmt.Errorf("--service-port %d is not between 1 and 65535", port)
	}
	return nil
}

// clusterConfig never reads ~/.kube or KUBECONFIG: serve writes to the cluster that it is given.
func clusterConfig(kubeconfig string) (config *rest.Config, err error) {
	if kubeconfig == "" {
		if config, err = rest.InClusterConfig(); err != nil {
			return nil, fmt.Errorf("outside a Pod, give --kubeconfig or --standalone: %w", err)
		}
	} else {
		file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
		if err == nil {
			config, err = clientcmd.NewDefaultClientConfig(*file, &clientcmd.ConfigOverrides{}).ClientConfig()
		}
		if err != nil {
			return nil, fmt.Errorf("--kubeconfig %s: %w", kubeconfig, err)
		}
	}
	config.UserAgent = "undercoat"
	config.QPS = -1 // the API server's own fairness sets the pace
	return config, nil
}
