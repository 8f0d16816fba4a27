// Package export is `kubectl shortlink export`, which prints links, claims, domains or blocks in a
// form that another cluster accepts.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

var outputFormats = []string{"yaml", "json", "csv"}

type options struct {
	cluster   cli.Cluster
	output    string
	selection cli.Selection
	domain    string
	pin       bool
	claims    bool
	domains   bool
	blocks    bool
}

// NewCommand returns the export command.
func NewCommand(cluster cli.Cluster) *cobra.Command {
	o := options{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print links with their codes pinned, or back up claims, domains and blocks",
		Long: "Print links as manifests or as CSV. Their generated codes are written into their specs, so that\n" +
			"they keep their URLs in another cluster. For a backup, export the claims, domains and blocks too.",
		Example: `  # Move a namespace's links into Git
  kubectl shortlink export -n docs >links.yaml

  # Export all links for a spreadsheet
  kubectl shortlink export -A -o csv >links.csv

  # Make a backup. The files are numbered in the order in which to restore them
  kubectl shortlink export --blocks >0-blocks.yaml
  kubectl shortlink export --claims >1-claims.yaml
  kubectl shortlink export --domains >2-domains.yaml
  kubectl shortlink export -A --pin=false >3-links.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("export takes no arguments: choose links with -n, -A, -l, --tag or --domain, and a file with >")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.output, "output", "o", "yaml", "The output format: yaml, json or csv. Only links can be written as csv.")
	flags.StringVar(&o.domain, "domain", "", "Export only what belongs to this LinkDomain.")
	flags.BoolVar(&o.pin, "pin", true, "Write each link's generated codes into its spec. With --pin=false, only a backup of the claims keeps those codes.")
	flags.BoolVar(&o.claims, "claims", false, "Print CodeClaims instead of links: those of all namespaces, unless --namespace is given.")
	flags.BoolVar(&o.domains, "domains", false, "Print LinkDomains instead of links.")
	flags.BoolVar(&o.blocks, "blocks", false, "Print LinkBlocks instead of links.")
	o.selection.AddFlags(cmd)
	cli.CompleteChoices(cmd, "output", outputFormats...)
	return cmd
}

// run prints nothing until it has read everything, so that the output of a failed run cannot be
// mistaken for a complete backup.
func (o *options) run(ctx context.Context, out, progress io.Writer) error {
	selector, err := o.selection.LabelSelector()
	switch {
	case err != nil:
		return err
	case !slices.Contains(outputFormats, o.output):
		return fmt.Errorf("--output cannot be %q: write yaml, json or csv", o.output)
	case o.claims && o.domains, o.blocks && (o.claims || o.domains):
		return errors.New("--blocks, --claims and --domains are restored one after the other: export each to its own file")
	case o.output == "csv" && (o.claims || o.domains || o.blocks):
		return errors.New("only links can be written as CSV: use -o yaml")
	case len(o.selection.Tags) > 0 && (o.claims || o.domains || o.blocks):
		return errors.New("only links have tags: leave out --tag")
	case o.blocks && o.domain != "":
		return errors.New("a block applies to every domain: leave out --domain")
	}
	kube, namespace, err := o.cluster.Connect(progress)
	if err != nil {
		return err
	}
	switch {
	case o.claims:
		return o.printClaims(ctx, kube, selector, out, progress)
	case o.blocks:
		return o.printBlocks(ctx, kube, selector, out, progress)
	case o.domains:
		return o.printDomains(ctx, kube, selector, out, progress)
	}
	return o.printLinks(ctx, kube, namespace, out, progress)
}

func (o *options) printLinks(ctx context.Context, kube client.Client, namespace string, out, progress io.Writer) error {
	found, err := o.selection.Links(ctx, kube, namespace)
	if err != nil {
		return err
	}
	var links []*v1.ShortLink
	var errs []error
	for n := range found {
		if o.domain == "" || found[n].Spec.Domain == o.domain {
			link, err := o.prepareLink(&found[n], progress)
			links, errs = append(links, link), append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := o.checkDomainExists(ctx, kube, len(links), progress); err != nil {
		return err
	}
	if len(links) == 0 && !o.selection.AllNamespaces {
		fmt.Fprintf(progress, "No links found in namespace %s: choose another with -n, or all with -A.\n", namespace)
	} else {
		fmt.Fprintf(progress, "Links: %d.\n", len(links))
	}
	if o.output == "csv" {
		return formats.WriteCSV(out, links)
	}
	return cli.PrintManifests(out, o.output, links)
}

// checkDomainExists keeps a mistyped --domain from producing an empty backup without complaint. It
// checks only if nothing matched, because links and claims can still be exported after their
// LinkDomain has been deleted.
func (o *options) checkDomainExists(ctx context.Context, kube client.Client, matched int, progress io.Writer) error {
	if o.domain == "" || matched > 0 {
		return nil
	}
	switch domains, err := cli.ListDomains(ctx, kube); {
	case err != nil:
		return err
	case domains == nil:
		fmt.Fprintf(progress, "Warning: nothing belongs to --domain %q, and you may not list the LinkDomains: check its spelling.\n", o.domain)
	case domains[o.domain] == nil:
		return fmt.Errorf("the cluster has no LinkDomain %q, so nothing was exported: give --domain a name from kubectl get linkdomains", o.domain)
	}
	return nil
}

// prepareLink returns a link as it is to be exported, with its codes pinned unless --pin=false was
// given.
func (o *options) prepareLink(link *v1.ShortLink, progress io.Writer) (*v1.ShortLink, error) {
	if !o.pin {
		return formats.CleanLink(link), nil
	}
	if cause, _ := cli.WhyNotReady(link); cause != "" {
		fmt.Fprintf(progress, "Warning: link %s is not ready, and may get other codes in another cluster: %s\n", client.ObjectKeyFromObject(link), cause)
	}
	return formats.Pinned(link)
}

func (o *options) printClaims(ctx context.Context, kube client.Client, selector labels.Selector, out, progress io.Writer) error {
	found, err := cli.ListClaims(ctx, kube, &client.ListOptions{LabelSelector: selector})
	if err != nil {
		return cli.WithAdministratorHint(err, "export them")
	}
	var claims []*v1.CodeClaim
	namespace := o.cluster.NamespaceFlag()
	for n := range found {
		spec := &found[n].Spec
		if (o.domain == "" || spec.Domain == o.domain) && (o.selection.AllNamespaces || namespace == "" || spec.Link.Namespace == namespace) {
			claims = append(claims, formats.CleanClaim(&found[n]))
		}
	}
	if err := o.checkDomainExists(ctx, kube, len(claims), progress); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Claims: %d.\n", len(claims))
	return cli.PrintManifests(out, o.output, claims)
}

func (o *options) printBlocks(ctx context.Context, kube client.Client, selector labels.Selector, out, progress io.Writer) error {
	blocks, err := cli.ListBlocks(ctx, kube, &client.ListOptions{LabelSelector: selector})
	if err != nil {
		return cli.WithAdministratorHint(err, "export them")
	}
	for n := range blocks {
		blocks[n] = formats.CleanBlock(blocks[n])
	}
	fmt.Fprintf(progress, "Blocks: %d.\n", len(blocks))
	return cli.PrintManifests(out, o.output, blocks)
}

func (o *options) printDomains(ctx context.Context, kube client.Client, selector labels.Selector, out, progress io.Writer) error {
	var list v1.LinkDomainList
	if err := kube.List(ctx, &list, &client.ListOptions{LabelSelector: selector}); err != nil {
		return fmt.Errorf("list the LinkDomains: %w", cli.WithInstallHint(err))
	}
	var domains []*v1.LinkDomain
	for n := range list.Items {
		if o.domain == "" || list.Items[n].Name == o.domain {
			domains = append(domains, formats.CleanDomain(&list.Items[n]))
		}
	}
	if err := o.checkDomainExists(ctx, kube, len(domains), progress); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Domains: %d.\n", len(domains))
	return cli.PrintManifests(out, o.output, domains)
}
