// Package pin is `kubectl shortlink pin`, which writes generated codes into manifests. The work is
// done by internal/gitops/pin.
package pin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/gitops/pin"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

type options struct {
	cluster cli.Cluster
	check   bool
	dryRun  string
}

// NewCommand returns the pin command.
func NewCommand(cluster cli.Cluster) *cobra.Command {
	o := options{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "pin PATH...",
		Short: "Write the cluster's generated codes into manifests",
		Long: "Write the codes that the cluster has generated into the manifests of their links, so that a cluster rebuilt\n" +
			"from them serves the same URLs. Comments, order, layout and encoding are kept. Directories are searched,\n" +
			"and kustomize's namespace, namePrefix and nameSuffix are followed. No file outside the paths is changed.\n" +
			"A file may have up to 64 MiB.",
		Example: `  # Pin a directory of manifests, and see what changed
  kubectl shortlink pin links/ && git diff

  # Pin a kustomize base. Name all its overlays too: they rename its links, and they share its codes
  kubectl shortlink pin base/ overlays/

  # In CI: change nothing, and fail if a code is only in the cluster
  kubectl shortlink pin links/ --check`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("pin needs manifests to write to: name files or directories")
			}
			return nil
		},
		ValidArgsFunction: cli.CompleteManifestPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return o.run(cmd.Context(), paths, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().BoolVar(&o.check, "check", false, "Change nothing, and fail if any link is not pinned.")
	cmd.Flags().StringVar(&o.dryRun, "dry-run", "none", `"client" prints what would be pinned, and changes nothing.`)
	cmd.Flags().Lookup("dry-run").NoOptDefVal = "client"
	cli.CompleteChoices(cmd, "dry-run", "none", "client")
	return cmd
}

func (o *options) run(ctx context.Context, paths []string, out, progress io.Writer) error {
	if o.dryRun != "none" && o.dryRun != "client" {
		return fmt.Errorf("--dry-run cannot be %q: write none or client, since pin never writes to the cluster", o.dryRun)
	}
	kube, namespace, err := o.cluster.Connect(progress)
	if err != nil {
		return err
	}
	dryRun := o.check || o.dryRun == "client"
	result, err := pin.Run(ctx, pin.Options{
		Paths: paths, Namespace: namespace, DryRun: dryRun,
		List: func(ctx context.Context, namespace string) ([]v1.ShortLink, error) {
			return cli.ListLinks(ctx, kube, namespace, labels.Everything())
		},
	})
	if err != nil {
		return err
	}
	verb := "pinned"
	if dryRun {
		verb = "would be pinned"
	}
	for _, change := range result.Changes {
		fmt.Fprintf(out, "%s: link %s %s to %s\n", change.Position, change.Link, verb, strings.Join(change.Codes(), ", "))
	}
	for _, warning := range result.Warnings {
		fmt.Fprintf(progress, "Warning: %v\n", warning)
	}
	for _, problem := range result.Problems {
		fmt.Fprintln(progress, problem)
	}
	switch {
	case len(result.Problems) > 0:
		return fmt.Errorf("some links were not pinned (problems: %d): fix what is listed above, and run this again", len(result.Problems))
	case result.Links == 0:
		return fmt.Errorf("no ShortLink is in %s: check the path", strings.Join(paths, ", "))
	case o.check && len(result.Changes) > 0:
		return fmt.Errorf("%d of %d links have codes that only the cluster knows: run this without --check, and commit the result", len(result.Changes), result.Links)
	}
	rest := "the rest needed nothing"
	if result.Unchecked > 0 {
		rest = fmt.Sprintf("%d could not be checked: see the warnings above", result.Unchecked)
	}
	fmt.Fprintf(progress, "%d of %d links %s; %s.\n", len(result.Changes), result.Links, verb, rest)
	return nil
}
