package block

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

// NewUnblockCommand returns the unblock command.
func NewUnblockCommand(cluster cli.Cluster) *cobra.Command {
	return &cobra.Command{
		Use:   "unblock NAME",
		Short: "Delete a block, so that its links work again (for administrators)",
		Long:  "Delete a LinkBlock. The links that no other block stops work again at once, under the codes that they had.",
		Example: `  # Find the block that stops a link, and delete it
  kubectl shortlink expand payroll
  kubectl shortlink unblock payroll-1f2e3d`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || len(validation.IsDNS1123Subdomain(strings.TrimPrefix(args[0], resourcePrefix))) > 0 {
				return errors.New("unblock takes the name of one block: see kubectl get linkblocks, or kubectl shortlink expand CODE")
			}
			return nil
		},
		ValidArgsFunction: cluster.CompleteFromCluster(blockNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			kube, _, err := cluster.Connect(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			name := strings.TrimPrefix(args[0], resourcePrefix)
			switch err := kube.Delete(cmd.Context(), &v1.LinkBlock{ObjectMeta: metav1.ObjectMeta{Name: name}}); {
			case apierrors.IsNotFound(err):
				return fmt.Errorf("there is no block named %s: see kubectl get linkblocks, or kubectl shortlink expand CODE", name)
			case err != nil:
				return fmt.Errorf("delete the block: %w", cli.WithAdministratorHint(cli.WithInstallHint(err), "remove it"))
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), resourcePrefix+name, "deleted")
			return err
		},
	}
}

func blockNames(ctx context.Context, kube client.Client, _ string) (names []string, err error) {
	blocks, err := cli.ListBlocks(ctx, kube)
	for _, b := range blocks {
		names = append(names, b.Name)
	}
	return names, err
}
