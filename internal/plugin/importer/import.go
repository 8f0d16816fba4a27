// Package importer is `kubectl shortlink import`, which turns another tool's file into manifests or
// into links in the cluster. The file is read by internal/formats. The package cannot be named
// after its command, because import is a Go keyword.
package importer

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Windows has no zone database for --time-zone

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/target"
)

type importing struct {
	cluster     cli.Cluster
	options     formats.Options
	file        string
	zone        string
	output      string
	dryRun      string
	timeout     time.Duration
	apply       bool
	overwrite   bool
	skipInvalid bool
}

// NewCommand returns the import command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	i := importing{cluster: kube, options: formats.Options{Name: cli.LinkName}}
	cmd := &cobra.Command{
		Use:   "import FILE|-",
		Short: "Turn a spreadsheet, or another tool's export, into links",
		Long: fmt.Sprintf("Read a spreadsheet, a list of URLs, a _redirects file, or an export of Shlink, YOURLS, Bitly, Kutt, Dub\n"+
			"or golink, and print manifests, or create the links with --apply. A second run changes nothing.\n\n"+
			"Every row that cannot carry over is reported, and then nothing is written.\n"+
			"A file may have %d MiB and %d rows.", formats.MaxBytes>>20, formats.MaxRows),
		Example: `  # Write manifests for Git, with no cluster
  kubectl shortlink import links.csv -n docs >links.yaml

  # Move a Netlify site's redirects into the cluster
  kubectl shortlink import _redirects --base-url https://www.example.com --apply

  # Give each host of a Bitly account its own LinkDomain
  kubectl shortlink import bitly.csv --domain-for bit.ly=old,go.example.com=default`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("import takes one file, not %d: name it, or write - for standard input", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			i.file = args[0]
			return i.run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&i.options.Format), "format", "", "One of "+strings.Join(formats.Names(), ", ")+". Unset, it is recognised from the content.")
	flags.StringVar(&i.options.BaseURL, "base-url", "", "The site of the targets that start with /, ./ or ../.")
	flags.StringVar(&i.options.Domain, "domain", "", `The LinkDomain of rows that name none. Unset, the one called "default".`)
	flags.StringToStringVar(&i.options.DomainFor, "domain-for", nil, "The LinkDomain for each host of the old short URLs, as HOST=NAME.")
	flags.StringVar(&i.zone, "time-zone", "", "The zone of times that give none, such as UTC or Europe/Berlin.")
	flags.BoolVar(&i.skipInvalid, "skip-invalid", false, "Report the rows that cannot carry over, and write the others.")
	flags.StringVarP(&i.output, "output", "o", "", "The manifests' format: yaml, the default, or json.")
	flags.BoolVar(&i.apply, "apply", false, "Create the links in the cluster, and wait until they are ready.")
	flags.BoolVar(&i.overwrite, "overwrite", false, "With --apply, replace the spec of a link that exists and differs. It keeps its retired codes, and its aliases if the row has none.")
	flags.StringVar(&i.dryRun, "dry-run", "none", `With --apply: "client" needs no cluster, and "server" has the API server check the links. Neither stores them.`)
	flags.DurationVar(&i.timeout, "timeout", 5*time.Minute, "With --apply, how long to wait for the links once they are written. 0 does not wait.")
	cli.CompleteChoices(cmd, "format", formats.Names()...)
	cli.CompleteChoices(cmd, "output", "yaml", "json")
	return cmd
}

func (i *importing) run(ctx context.Context, in io.Reader, out, progress io.Writer) error {
	if err := i.readFlags(); err != nil {
		return err
	}
	if i.file == "-" {
		i.file = "standard input"
	} else {
		file, err := os.Open(i.file)
		if err != nil {
			return fmt.Errorf("%w: name a file, or write - for standard input", err)
		}
		defer file.Close()
		in = file
	}
	if i.apply && i.dryRun != "client" {
		return i.applyFile(ctx, in, out, progress)
	}
	read, err := formats.Read(in, i.options)
	if err != nil {
		return fmt.Errorf("%s %w", i.file, err)
	}
	if err := i.report(read, len(read.Entries), progress); err != nil {
		return err
	}
	links := make([]*v1.ShortLink, len(read.Entries))
	for n := range read.Entries {
		links[n] = formats.CleanLink(&read.Entries[n].Link)
	}
	if !i.apply {
		return cli.PrintManifests(out, i.output, links)
	}
	for _, link := range links {
		if _, err := fmt.Fprintf(out, "shortlink.shortlink.dev/%s created (client dry run)\n", link.Name); err != nil {
			return err
		}
	}
	return nil
}

// readFlags completes the options, and refuses flags that make no sense before a file is read.
func (i *importing) readFlags() (err error) {
	switch {
	case !slices.Contains([]string{"none", "client", "server"}, i.dryRun):
		return fmt.Errorf("--dry-run cannot be %q: write none, client or server", i.dryRun)
	case !slices.Contains([]string{"", "yaml", "json"}, i.output):
		return fmt.Errorf("--output cannot be %q: write yaml or json", i.output)
	case i.apply && i.output != "":
		return errors.New("--apply prints no manifests: leave out --output, or --apply")
	case !i.apply && (i.overwrite || i.dryRun == "server"):
		return errors.New("--overwrite and --dry-run=server are about a cluster: add --apply")
	case i.timeout < 0:
		return fmt.Errorf("--timeout cannot be %s: write a time such as 5m", i.timeout)
	case i.options.Domain != "" && len(validation.IsDNS1123Subdomain(i.options.Domain)) > 0:
		return fmt.Errorf("--domain %q is not the name of a LinkDomain: see kubectl get linkdomains", i.options.Domain)
	}
	if base := i.options.BaseURL; base != "" {
		if url, err := target.Parse(base); err != nil {
			return fmt.Errorf("--base-url %w", err)
		} else if !url.IsWeb() || strings.ContainsAny(base, "?#") {
			return errors.New("--base-url is not the address of a site: write one with no query, such as https://example.com")
		}
	}
	if i.zone != "" {
		if i.options.Zone, err = time.LoadLocation(i.zone); err != nil {
			return fmt.Errorf("--time-zone %q is not known: write a name such as UTC or Europe/Berlin", i.zone)
		}
	}
	domains := map[string]string{}
	for host, name := range i.options.DomainFor {
		domains[strings.ToLower(host)] = name
	}
	// As with kubectl, a manifest has a namespace only if the flag or the file gave one.
	i.options.DomainFor, i.options.Namespace = domains, i.cluster.NamespaceFlag()
	return nil
}

// report prints every remark, and fails if nothing may be written. understood
// is how many links the file held before a cluster had its say.
func (i *importing) report(read *formats.Catalog, understood int, progress io.Writer) error {
	buffered := bufio.NewWriter(progress)
	defer buffered.Flush()
	list := func(severity string, remarks []formats.Remark) {
		slices.SortStableFunc(remarks, func(a, b formats.Remark) int { return cmp.Compare(a.Line, b.Line) })
		for _, remark := range remarks {
			place := i.file
			if remark.Line > 0 {
				place += fmt.Sprintf(", line %d", remark.Line)
			}
			fmt.Fprintf(buffered, "%s: %s: %s\n", place, severity, remark.Message)
		}
	}
	list("note", read.Notes)
	list("error", read.Problems)
	switch {
	case len(read.Entries) == 0 && (understood > 0 || i.options.Format != ""):
		return fmt.Errorf("no row of %s can carry over, so nothing was written: remove the causes above", i.file)
	case len(read.Entries) == 0:
		return fmt.Errorf("no row of %s can carry over, so nothing was written: correct them or, if the file is not %s, give --format", i.file, read.Format)
	case len(read.Problems) > 0 && !i.skipInvalid:
		return fmt.Errorf("%d of the rows of %s cannot carry over, so nothing was written: correct them, or leave them out with --skip-invalid", len(read.Problems), i.file)
	}
	fmt.Fprintf(buffered, "Read %s as %s. Links: %d. Rows skipped: %d.\n", i.file, read.Format, len(read.Entries), len(read.Problems))
	return nil
}
