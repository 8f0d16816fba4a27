// Command kubectl-shortlink is the kubectl plugin for short links.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // kubectl's authentication providers

	"github.com/shortlink-operator/shortlink/internal/plugin"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // after the first signal stop catching them, so that a second ends the process

	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}
	root := plugin.NewCommand(streams)
	root.SetArgs(plugin.Arguments(os.Args))
	if root.ExecuteContext(ctx) != nil {
		os.Exit(1)
	}
}
