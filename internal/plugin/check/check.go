// Package check is `kubectl shortlink check`, which requests the targets of links to find the dead
// ones.
package check

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

const (
	maxCheckConcurrency = 64
	maxCheckTimeout     = 5 * time.Minute
	maxCheckDeadline    = 24 * time.Hour
	checkProgressPeriod = 5 * time.Second
)

type targetCheck struct {
	cluster           cli.Cluster
	scope             cli.Selection
	format            *cli.OutputFormat
	concurrency       int
	timeout, deadline time.Duration
	allowLocal        bool
}

// targetResult is one target of one link.
type targetResult struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Field     string `json:"field"`
	Target    string `json:"target"`
	targetHealth
}

// NewCommand returns the check command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	c := targetCheck{cluster: kube}
	cmd := &cobra.Command{
		Use:   "check [NAME...]",
		Short: "Find dead targets, by requesting them from this machine",
		Long: "Request every target that the links can lead to, from this machine, and list those that are not OK.\n" +
			"The exit status is 1 if one is dead, or if the deadline left one unchecked.",
		Example: `  # Check the links of the namespace
  kubectl shortlink check

  # Check a team's links everywhere, and keep every result
  kubectl shortlink check -A -l team=docs -o json`,
		ValidArgsFunction: kube.CompleteLinkNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.scope.Names = args
			return c.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	c.scope.AddFlags(cmd)
	c.format = cli.AddOutputFlag(cmd, "table", "wide", "json", "yaml")
	flags := cmd.Flags()
	flags.IntVar(&c.concurrency, "concurrency", 8, fmt.Sprintf("How many targets are requested at once, up to %d.", maxCheckConcurrency))
	flags.DurationVar(&c.timeout, "timeout", 10*time.Second, "How long one target may take, its redirects included, up to 5m.")
	flags.DurationVar(&c.deadline, "deadline", 10*time.Minute, "How long all targets may take, up to 24h.")
	flags.BoolVar(&c.allowLocal, "allow-local", false, "Request loopback and link-local addresses too. Give it only if you trust the links' authors.")
	return cmd
}

func (c *targetCheck) run(ctx context.Context, out, progress io.Writer) error {
	switch {
	case c.concurrency < 1 || c.concurrency > maxCheckConcurrency:
		return fmt.Errorf("--concurrency cannot be %d: write 1 to %d", c.concurrency, maxCheckConcurrency)
	case c.timeout <= 0 || c.timeout > maxCheckTimeout:
		return fmt.Errorf("--timeout cannot be %s: write a time such as 10s, up to 5m", c.timeout)
	case c.deadline <= 0 || c.deadline > maxCheckDeadline:
		return fmt.Errorf("--deadline cannot be %s: write a time such as 10m, up to 24h", c.deadline)
	}
	kube, namespace, err := c.cluster.Connect(progress)
	if err != nil {
		return err
	}
	links, err := c.scope.Links(ctx, kube, namespace)
	if err != nil {
		return err
	}
	results := []targetResult{}
	for i := range links {
		results = append(results, targetsOf(&links[i], time.Now())...)
	}
	c.probeAll(ctx, results, progress)

	counts := map[targetVerdict]int{}
	rows := [][]string{{"NAMESPACE", "NAME", "FIELD", "RESULT", "TARGET", "DETAIL"}}
	for _, r := range results {
		counts[r.Result]++
		if r.Result != targetOK || c.format.String() == "wide" {
			rows = append(rows, []string{r.Namespace, r.Name, r.Field, string(r.Result), r.Target, r.Detail})
		}
	}
	if len(rows) == 1 {
		rows = nil
	}
	if err := cli.PrintReport(out, c.format, results, rows); err != nil {
		return err
	}
	fmt.Fprintf(progress, "Targets: %d OK, %d dead, %d unsure, %d skipped, %d unchecked.\n",
		counts[targetOK], counts[targetDead], counts[targetUnsure], counts[targetSkipped], counts[targetUnchecked])
	switch {
	case counts[targetUnchecked] > 0:
		return fmt.Errorf("the check ended with %d of %d targets unchecked: raise --deadline or --concurrency", counts[targetUnchecked], len(results))
	case counts[targetDead] > 0:
		return fmt.Errorf("found %d of %d targets dead: edit or disable their links", counts[targetDead], len(results))
	}
	return nil
}

// targetsOf returns a link's targets. Those that are to be requested have no Result yet.
func targetsOf(link *v1.ShortLink, now time.Time) (results []targetResult) {
	r, refusal := route.New(&link.Spec)
	if refusal != nil {
		return []targetResult{{link.Namespace, link.Name, "spec", link.Spec.Target, targetHealth{Result: targetDead, Detail: refusal.Message}}}
	}
	state, _ := r.State(now)
	for field, url := range r.Targets() {
		var skip string
		switch {
		case state == route.Disabled, state == route.Expired && field != "spec.fallbackTarget":
			skip = "the link is " + strings.ToLower(string(state))
		case url.Scheme != "http" && url.Scheme != "https":
			skip = "only http and https can be requested"
		case field == "spec.subpathTarget":
			skip = "it is no URL until a visitor fills in " + target.Placeholder
		}
		result := targetResult{Namespace: link.Namespace, Name: link.Name, Field: field, Target: url.Location}
		if skip != "" {
			result.targetHealth = targetHealth{Result: targetSkipped, Detail: skip}
		}
		results = append(results, result)
	}
	return results
}

// probeAll fills in the results that are open, and requests each URL once.
func (c *targetCheck) probeAll(ctx context.Context, results []targetResult, progress io.Writer) {
	ctx, cancel := context.WithTimeout(ctx, c.deadline)
	defer cancel()
	sharing := map[string][]*targetResult{}
	queue := make(chan string, len(results))
	for i := range results {
		if url, _, _ := strings.Cut(results[i].Target, "#"); results[i].Result == "" {
			if sharing[url] = append(sharing[url], &results[i]); len(sharing[url]) == 1 {
				queue <- url
			}
		}
	}
	close(queue)
	fmt.Fprintf(progress, "URLs to request: %d.\n", len(sharing))

	prober := newTargetProber(c.timeout, c.allowLocal)
	var workers sync.WaitGroup
	for range c.concurrency {
		workers.Go(func() {
			for url := range queue {
				health := prober.probe(ctx, url)
				for _, result := range sharing[url] {
					result.targetHealth = health
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { workers.Wait(); close(done) }()
	for ticks := time.Tick(checkProgressPeriod); ; {
		select {
		case <-done:
			return
		case <-ticks:
			fmt.Fprintf(progress, "Requested %d of %d.\n", len(sharing)-len(queue), len(sharing))
		}
	}
}
