// Command install puts a pinned development tool into the user's cache folder, unless it is there
// already, and prints the folder that holds it.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/shortlink-operator/shortlink/hack/toolcache"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "install:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	tools := map[string]func(checkout string) (*toolcache.Tool, error){
		"actionlint":    toolcache.Actionlint,
		"controlplane":  toolcache.ControlPlane,
		"golangci-lint": toolcache.Linter,
	}
	if len(args) != 1 || tools[args[0]] == nil {
		return errors.New("name one tool: actionlint, controlplane or golangci-lint")
	}
	checkout, err := toolcache.Checkout()
	if err != nil {
		return err
	}
	tool, err := tools[args[0]](checkout)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if err := tool.Install(ctx, os.Stderr); err != nil {
		return err
	}
	fmt.Println(tool.Dir)
	return nil
}
