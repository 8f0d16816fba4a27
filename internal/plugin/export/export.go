// Package export is `kubectl shortlink export`, which prints links, claims or domains in a form
// that another cluster accepts.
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

var exportFormats = []string{"yaml", "json", "csv"}

type exporting struct {
	cluster cli.Cluster
	output  string
	scope   cli.Selection
	domain  string
	pin     bool
	claims  bool
	domains bool
}

// NewCommand returns the export command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	e := exporting{cluster: kube}
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print links with their codes pinned, or back up claims and domains",
		Long: "Print links as clean manifests or as CSV, with their generated codes written in, so that\n" +
			"they keep their URLs in another cluster. For a backup, export the claims and the domains too.",
		Example: `  # Move a namespace's links into Git
  kubectl shortlink export -n docs >links.yaml

  # All links, for a spreadsheet
  kubectl shortlink export -A -o csv >links.csv

  # A backup, in the order in which it is restored
  kubectl shortlink export --claims >1-claims.yaml
  kubectl shortlink export --domains >2-domains.yaml
  kubectl shortlink export -A --pin=false >3-links.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("export takes no arguments: choose links with -n, -A, -l or --domain, and a file with >")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return e.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&e.output, "output", "o", "yaml", "yaml, json or, for links, csv.")
	flags.StringVar(&e.domain, "domain", "", "Only what belongs to this LinkDomain.")
	flags.BoolVar(&e.pin, "pin", true, "Write generated codes into the links. Without it, only the claims keep them.")
	flags.BoolVar(&e.claims, "claims", false, "Print the claims instead: all of them, unless --namespace is given.")
	flags.BoolVar(&e.domains, "domains", false, "Print the LinkDomains instead.")
	e.scope.AddFlags(cmd)
	cli.CompleteChoices(cmd, "output", exportFormats...)
	return cmd
}

// run prints nothing until it has everything, so that a failure cannot pass for a short backup.
func (e *exporting) run(ctx context.Context, out, progress io.Writer) error {
	selector, err := labels.Parse(e.scope.Selector)
	switch {
	case err != nil:
		return fmt.Errorf("--selector: %w: write one such as team=docs", err)
	case !slices.Contains(exportFormats, e.output):
		return fmt.Errorf("--output cannot be %q: write yaml, json or csv", e.output)
	case e.claims && e.domains:
		return errors.New("--claims and --domains are restored one after the other: export each to its own file")
	case e.output == "csv" && (e.claims || e.domains):
		return errors.New("only links can be written as CSV: use -o yaml")
	}
	kube, namespace, err := e.cluster.Connect(progress)
	if err != nil {
		return err
	}
	switch {
	case e.claims:
		return e.printClaims(ctx, kube, selector, out, progress)
	case e.domains:
		return e.printDomains(ctx, kube, selector, out, progress)
	}
	return e.printLinks(ctx, kube, namespace, out, progress)
}

func (e *exporting) printLinks(ctx context.Context, kube client.Client, namespace string, out, progress io.Writer) error {
	found, err := e.scope.Links(ctx, kube, namespace)
	if err != nil {
		return err
	}
	var links []*v1.ShortLink
	var faults []error
	for n := range found {
		if e.domain == "" || found[n].Spec.Domain == e.domain {
			link, err := e.clean(&found[n], progress)
			links, faults = append(links, link), append(faults, err)
		}
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	if err := e.checkDomain(ctx, kube, len(links), progress); err != nil {
		return err
	}
	if len(links) == 0 && !e.scope.AllNamespaces {
		fmt.Fprintf(progress, "No links found in namespace %s: choose another with -n, or all with -A.\n", namespace)
	} else {
		fmt.Fprintf(progress, "Links: %d.\n", len(links))
	}
	if e.output == "csv" {
		return formats.WriteCSV(out, links)
	}
	return cli.PrintManifests(out, e.output, links)
}

// checkDomain keeps a mistyped --domain from passing for an empty backup. Links and claims may outlive their domain.
func (e *exporting) checkDomain(ctx context.Context, kube client.Client, matched int, progress io.Writer) error {
	if e.domain == "" || matched > 0 {
		return nil
	}
	switch domains, err := cli.ListDomains(ctx, kube); {
	case err != nil:
		return err
	case domains == nil:
		fmt.Fprintf(progress, "Warning: nothing belongs to --domain %q, and you may not list the LinkDomains: check its spelling.\n", e.domain)
	case domains[e.domain] == nil:
		return fmt.Errorf("the cluster has no LinkDomain %q, so nothing was exported: give --domain a name from kubectl get linkdomains", e.domain)
	}
	return nil
}

func (e *exporting) clean(link *v1.ShortLink, progress io.Writer) (*v1.ShortLink, error) {
	if !e.pin {
		return formats.CleanLink(link), nil
	}
	if cause, _ := cli.WhyNotReady(link); cause != "" {
		fmt.Fprintf(progress, "Warning: link %s is not ready, and may get other codes in another cluster: %s\n", client.ObjectKeyFromObject(link), cause)
	}
	return formats.Pinned(link)
}

func (e *exporting) printClaims(ctx context.Context, kube client.Client, selector labels.Selector, out, progress io.Writer) error {
	var claims []*v1.CodeClaim
	namespace := e.cluster.NamespaceFlag()
	for options := (&client.ListOptions{LabelSelector: selector, Limit: cli.PageSize}); ; {
		var page v1.CodeClaimList
		if err := kube.List(ctx, &page, options); err != nil {
			return fmt.Errorf("list the claims, which takes an administrator: %w", cli.WithInstallHint(err))
		}
		for n := range page.Items {
			spec := &page.Items[n].Spec
			if (e.domain == "" || spec.Domain == e.domain) && (e.scope.AllNamespaces || namespace == "" || spec.Link.Namespace == namespace) {
				claims = append(claims, formats.CleanClaim(&page.Items[n]))
			}
		}
		if options.Continue = page.Continue; page.Continue == "" {
			break
		}
	}
	if err := e.checkDomain(ctx, kube, len(claims), progress); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Claims: %d.\n", len(claims))
	return cli.PrintManifests(out, e.output, claims)
}

func (e *exporting) printDomains(ctx context.Context, kube client.Client, selector labels.Selector, out, progress io.Writer) error {
	var list v1.LinkDomainList
	if err := kube.List(ctx, &list, &client.ListOptions{LabelSelector: selector}); err != nil {
		return fmt.Errorf("list the LinkDomains: %w", cli.WithInstallHint(err))
	}
	var domains []*v1.LinkDomain
	for n := range list.Items {
		if e.domain == "" || list.Items[n].Name == e.domain {
			domains = append(domains, formats.CleanDomain(&list.Items[n]))
		}
	}
	if err := e.checkDomain(ctx, kube, len(domains), progress); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Domains: %d.\n", len(domains))
	return cli.PrintManifests(out, e.output, domains)
}
