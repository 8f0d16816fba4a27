// Package lint is `kubectl shortlink lint`, which checks manifests before they are applied. The work
// is done by internal/gitops/lint.
package lint

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/shortlink-operator/shortlink/internal/gitops/lint"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

// withoutValue is the value that --cluster has when it is given none.
const withoutValue = "true"

// NewCommand returns the lint command.
func NewCommand(cluster cli.Cluster) *cobra.Command {
	var output, clusterFlag string
	var strict bool
	cmd := &cobra.Command{
		Use:   "lint PATH...|-",
		Short: "Check manifests before they are applied",
		Long: "Report what the API server or the controller would refuse, duplicate codes and redirect cycles, by file and line.\n" +
			"A link whose code is not pinned gets a warning. Directories are searched, and kustomizations are followed.\n" +
			"All paths are checked together, as the content of one cluster. A domain's policy is checked only if its\n" +
			"LinkDomain is among them, and so it is with CodeClaims and LinkBlocks. No cluster is needed, but --cluster reads\n" +
			"all three from one. A file may have up to 64 MiB.",
		Example: `  # Check a directory of manifests
  kubectl shortlink lint links/

  # Annotate a pull request, and fail on warnings too
  kubectl shortlink lint links/ -o github --strict

  # Also find the codes that other namespaces hold, and blocked links
  kubectl shortlink lint links/ --cluster

  # Check what Helm or kustomize builds
  kubectl kustomize overlays/production | kubectl shortlink lint -`,
		Args: func(_ *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("lint needs something to check: name files or directories, or - for standard input")
			}
			return nil
		},
		ValidArgsFunction: cli.CompleteManifestPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			write := lint.Formats[output]
			if write == nil {
				return fmt.Errorf("--output cannot be %q: write text, json or github", output)
			}
			useCluster, paths := wantsCluster(cluster, clusterFlag, paths)
			existing, err := readCluster(cmd, cluster, useCluster)
			if err != nil {
				return err
			}
			// The kubeconfig's namespace is not used, so that the result is the same on every machine.
			report, err := lint.Run(cmd.Context(), paths, cmd.InOrStdin(), cmp.Or(cluster.NamespaceFlag(), metav1.NamespaceDefault), existing)
			if err != nil {
				return err
			}
			if err := write(cmd.OutOrStdout(), report); err != nil {
				return err
			}
			summary := fmt.Sprintf("objects: %d, errors: %d, warnings: %d", report.Objects, report.Errors, report.Warnings)
			switch {
			case report.Errors > 0 || strict && report.Warnings > 0:
				return fmt.Errorf("the manifests did not pass (%s)", summary)
			case report.Objects == 0:
				return fmt.Errorf("no ShortLink, LinkDomain, CodeClaim or LinkBlock is in %s: check the path", strings.Join(paths, ", "))
			}
			fmt.Fprintf(cmd.ErrOrStderr(), "The manifests passed (%s).\n", summary)
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "The output format: text, json, or github for annotations in GitHub Actions.")
	cmd.Flags().BoolVar(&strict, "strict", false, "Fail on warnings too.")
	cmd.Flags().StringVar(&clusterFlag, "cluster", "", "With no value: also read the claims, blocks, domains and namespaces of the cluster that the kubeconfig or --context selects.")
	cmd.Flags().Lookup("cluster").NoOptDefVal = withoutValue
	cli.CompleteChoices(cmd, "output", "text", "json", "github")
	return cmd
}

// wantsCluster tells lint's --cluster from kubectl's --cluster NAME, which a script may pass to every command
// and which lint ignores. It returns the paths without such a name.
func wantsCluster(cluster cli.Cluster, flag string, args []string) (wanted bool, paths []string) {
	if flag != withoutValue {
		return false, args
	}
	paths = slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		_, err := os.Stat(arg)
		return err != nil && cluster.IsInKubeconfig(arg)
	})
	return len(paths) == len(args), paths
}

// readCluster returns nil unless it is wanted. A user who may not read something gets an error, since a check
// that passed without it would mislead.
func readCluster(cmd *cobra.Command, cluster cli.Cluster, wanted bool) (_ *lint.Cluster, err error) {
	if !wanted {
		return nil, nil
	}
	const advice = "let you list claims, blocks and domains, or to export them as files for lint"
	ctx := cmd.Context()
	kube, _, err := cluster.Connect(cmd.ErrOrStderr())
	if err != nil {
		return nil, err
	}
	existing := &lint.Cluster{NamespaceLabels: func(name string) (labels.Set, bool, error) {
		namespace := cli.EmptyNamespace()
		err := kube.Get(ctx, client.ObjectKey{Name: name}, namespace)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			return nil, false, nil // The report then says that the selector was not checked.
		}
		return namespace.Labels, err == nil, err
	}}
	if existing.Claims, err = cli.ListClaims(ctx, kube); err == nil {
		existing.Blocks, err = cli.ListBlocks(ctx, kube)
	}
	if err == nil {
		existing.Domains, err = cli.ListDomains(ctx, kube)
	}
	return existing, cli.WithAdministratorHint(err, advice)
}
