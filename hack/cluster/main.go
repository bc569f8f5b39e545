// Command cluster is what `make up`, `make down` and `make demo` run.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/undercoat-dev/undercoat/internal/localcluster"
)

const usage = `usage: cluster COMMAND

  up        start a local cluster in the background, or bring the running one up to date
  down      stop it
  demo      show templates at work on a throwaway cluster
  released  print the folder with the source of the last release, extracting it if need be

  linter, actionlint, helm, goreleaser, syft
            print the path of that program, installing it if need be`

func main() {
	commands := map[string]func(context.Context) error{
		"up": up, "down": down, "demo": demo, superviseCommand: supervise,
		"released":   printPath(localcluster.ReleasedSource),
		"linter":     printPath(localcluster.FindLinter),
		"actionlint": printPath(localcluster.FindActionlint),
		"helm":       printPath(localcluster.FindHelm),
		"goreleaser": printPath(localcluster.FindGoReleaser),
		"syft":       printPath(localcluster.FindSyft),
	}
	if len(os.Args) != 2 || commands[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, usage)
		os.Exit(2)
	}
	if err := runAtRoot(commands[os.Args[1]]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func runAtRoot(command func(context.Context) error) error {
	root, err := localcluster.Root()
	if err != nil {
		return err
	}
	if err := os.Chdir(root); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return command(ctx)
}

// printPath returns a command that prints what find returns.
func printPath(find func(context.Context) (string, error)) func(context.Context) error {
	return func(ctx context.Context) error {
		path, err := find(ctx)
		if err == nil {
			fmt.Println(path)
		}
		return err
	}
}

// deploy installs or upgrades the chart and starts one replica.
func deploy(ctx context.Context, cluster *localcluster.Cluster) (*localcluster.Webhook, error) {
	values := localcluster.Values{"clusterName": "local", "clusterLabels": map[string]string{"env": "dev"}}
	if err := cluster.InstallChart(ctx, values); err != nil {
		return nil, err
	}
	return cluster.StartWebhook(ctx, localcluster.WebhookOptions{})
}
