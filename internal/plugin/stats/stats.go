// Package stats is `kubectl shortlink stats`, which reports clicks from the REST API.
package stats

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/formats/table"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/target"
)

type options struct {
	cluster            cli.Cluster
	selection          cli.Selection
	format             *cli.OutputFormat
	by, apiURL, caFile string
}

// clickRow is one row of the report: the clicks of one link, or of all links that lead to one host.
type clickRow struct {
	Namespace string       `json:"namespace,omitempty"`
	Name      string       `json:"name,omitempty"`
	ShortURL  string       `json:"shortURL,omitempty"`
	Target    string       `json:"target,omitempty"`
	Host      string       `json:"host"`
	Links     int          `json:"links,omitempty"`
	Clicks    clickPeriods `json:"clicks"`
	LastClick time.Time    `json:"lastClick,omitzero"`
	// These are all-time counts for the most frequent values only, so they cannot be summed by host.
	Referrers map[string]int64 `json:"referrers,omitempty"`
	Countries map[string]int64 `json:"countries,omitempty"`
	Browsers  map[string]int64 `json:"browsers,omitempty"`
	Platforms map[string]int64 `json:"platforms,omitempty"`
}

type clickPeriods struct {
	TwoHours int64 `json:"twoHours"`
	Day      int64 `json:"day"`
	Week     int64 `json:"week"`
	Month    int64 `json:"month"`
	AllTime  int64 `json:"allTime"`
}

// NewCommand returns the stats command.
func NewCommand(cluster cli.Cluster) *cobra.Command {
	o := options{cluster: cluster}
	cmd := &cobra.Command{
		Use:   "stats [NAME...] --api-url URL",
		Short: "Show clicks by link, or summed by target host",
		Long: "Show clicks by link, or summed by target host, with the most clicked first. Bots are not counted.\n" +
			"The counts come from the REST API at --api-url. Your Kubernetes token is sent to that address.",
		Example: `  # Show the links of the namespace
  kubectl shortlink stats --api-url https://shortlink-api.example.com

  # Sum all namespaces by target host, as CSV, through a port-forward
  kubectl shortlink stats -A --by host -o csv --api-url http://127.0.0.1:8001`,
		ValidArgsFunction: cluster.CompleteLinkNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.selection.Names = args
			return o.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	o.selection.AddFlags(cmd)
	o.format = cli.AddOutputFlag(cmd, "table", "json", "yaml", "csv")
	cmd.Flags().StringVar(&o.by, "by", "link", `How to group clicks: "link", or "host" to sum them by the host of the main target.`)
	cmd.Flags().StringVar(&o.apiURL, "api-url", "", "The REST API's address, which is required. It must be https, unless the host is loopback.")
	cmd.Flags().StringVar(&o.caFile, "api-certificate-authority", "", "A PEM `file` of the certificate authorities to trust for --api-url. The default is the system's.")
	cli.CompleteChoices(cmd, "by", "link", "host")
	return cmd
}

func (o *options) run(ctx context.Context, out, progress io.Writer) error {
	if o.by != "link" && o.by != "host" {
		return fmt.Errorf("--by cannot be %q: write link or host", o.by)
	}
	api, err := newHistoryClient(o.cluster, o.apiURL, o.caFile)
	if err != nil {
		return err
	}
	kube, namespace, err := o.cluster.Connect(progress)
	if err != nil {
		return err
	}
	links, err := o.selection.Links(ctx, kube, namespace)
	if err != nil {
		return err
	}
	if len(links) == 0 {
		fmt.Fprintln(progress, "Found no links.")
	}
	rows, err := clicksByLink(ctx, api, links, progress)
	if err != nil {
		return err
	}
	if o.by == "host" {
		rows = clicksByHost(rows)
	}
	slices.SortFunc(rows, func(a, b clickRow) int {
		return cmp.Or(cmp.Compare(b.Clicks.AllTime, a.Clicks.AllTime),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Host, b.Host))
	})
	if o.format.String() == "csv" {
		return table.Write(out, o.tableRows(rows))
	}
	return cli.PrintReport(out, o.format, rows, o.tableRows(rows))
}

// clicksByLink returns a row for each link. The API cannot select links by name or label, so this
// reads the history of each namespace and domain once, and finds the links in it by their short
// URLs.
func clicksByLink(ctx context.Context, api *historyClient, links []v1.ShortLink, progress io.Writer) ([]clickRow, error) {
	type historyKey struct{ namespace, domain string }
	histories := map[historyKey]map[string]*historyAnalytics{}
	rows := []clickRow{}
	for i := range links {
		link := &links[i]
		key := historyKey{link.Namespace, link.Spec.Domain}
		if histories[key] == nil && link.Status.URL != "" {
			history, err := api.read(ctx, link.Namespace, link.Spec.Domain, progress)
			if err != nil {
				return nil, err
			}
			histories[key] = history
		}
		var found *historyAnalytics
		for _, c := range link.Status.Codes() {
			found = cmp.Or(found, histories[key][cli.DomainURL(link)+"/"+target.EscapeCode(c)])
		}
		if found == nil {
			fmt.Fprintf(progress, "Warning: link %s/%s is left out, since the API knows no short URL of it.\n", link.Namespace, link.Name)
			continue
		}
		url, _ := target.Parse(link.Target()) // an invalid target is listed with no host
		all := &found.AllTime
		rows = append(rows, clickRow{
			Namespace: link.Namespace, Name: link.Name, ShortURL: link.Status.URL, Target: strings.TrimSpace(link.Target()), Host: cmp.Or(url.Host, "<none>"),
			Clicks:    clickPeriods{found.TwoHours.Clicks, found.Day.Clicks, found.Week.Clicks, found.Month.Clicks, all.Clicks},
			LastClick: all.LastClick,
			Referrers: all.Referrers.byValue(), Countries: all.Countries.byValue(), Browsers: all.Browsers.byValue(), Platforms: all.Platforms.byValue(),
		})
	}
	return rows, nil
}

func clicksByHost(links []clickRow) []clickRow {
	hosts, indexOf := []clickRow{}, map[string]int{}
	for _, link := range links {
		if _, seen := indexOf[link.Host]; !seen {
			indexOf[link.Host], hosts = len(hosts), append(hosts, clickRow{Host: link.Host})
		}
		sum := &hosts[indexOf[link.Host]]
		a, b := sum.Clicks, link.Clicks
		sum.Clicks = clickPeriods{a.TwoHours + b.TwoHours, a.Day + b.Day, a.Week + b.Week, a.Month + b.Month, a.AllTime + b.AllTime}
		sum.Links++
		if link.LastClick.After(sum.LastClick) {
			sum.LastClick = link.LastClick
		}
	}
	return hosts
}

func (o *options) tableRows(rows []clickRow) [][]string {
	line := func(link, host, clicks []string, target, lastClick string) []string {
		if o.by == "host" {
			return slices.Concat(host, clicks, []string{lastClick})
		}
		return slices.Concat(link, clicks, []string{target, lastClick})
	}
	lines := [][]string{line([]string{"NAMESPACE", "NAME", "URL"}, []string{"HOST", "LINKS"}, []string{"2H", "DAY", "WEEK", "MONTH", "TOTAL"}, "TARGET", "LAST-CLICK")}
	for _, r := range rows {
		var clicks []string
		for _, n := range []int64{r.Clicks.TwoHours, r.Clicks.Day, r.Clicks.Week, r.Clicks.Month, r.Clicks.AllTime} {
			clicks = append(clicks, strconv.FormatInt(n, 10))
		}
		lastClick := "<none>"
		if !r.LastClick.IsZero() {
			lastClick = r.LastClick.Format(time.RFC3339)
		}
		lines = append(lines, line([]string{r.Namespace, r.Name, r.ShortURL}, []string{r.Host, strconv.Itoa(r.Links)}, clicks, r.Target, lastClick))
	}
	return lines
}
