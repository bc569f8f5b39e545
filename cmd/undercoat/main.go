// Command undercoat merges base templates underneath Kubernetes objects, as a webhook or offline.
package main

import (
	"context"
	"os"

	"github.com/undercoat-dev/undercoat/internal/cli"
)

func main() {
	os.Exit(cli.RunAs(context.Background(), os.Args[0], os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
