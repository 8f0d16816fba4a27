// Package lookup finds out what a command's CODE|URL argument refers to, from whatever the user may
// read in the cluster.
package lookup

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

// Question is the CODE|URL of a command, and the flags that say where to look.
type Question struct {
	cluster       cli.Cluster
	domain        string
	allNamespaces bool
}

// NewQuestion returns a question that is put to the given cluster.
func NewQuestion(cluster cli.Cluster) *Question { return &Question{cluster: cluster} }

// AddTo gives a command the CODE|URL argument, its completion, and the flags --domain and --all-namespaces.
func (q *Question) AddTo(cmd *cobra.Command) {
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || strings.TrimSpace(args[0]) == "" || len(args[0]) > v1.MaxTargetLength {
			return fmt.Errorf("%s takes one code or short URL, of up to %d bytes: put it in quotes", cmd.Name(), v1.MaxTargetLength)
		}
		return nil
	}
	cmd.ValidArgsFunction = q.cluster.CompleteCodes(&q.domain)
	cmd.Flags().StringVar(&q.domain, "domain", v1.DefaultDomain, "The LinkDomain to look in when a code is given. A URL is looked up in the domain of its host.")
	cmd.Flags().BoolVarP(&q.allNamespaces, "all-namespaces", "A", false, "If you may not read claims, search the links of every namespace.")
}

// Answer looks up a code or short URL in the cluster. If the answer is limited by what the user may
// read, it says so on progress.
func (q *Question) Answer(ctx context.Context, asked string, progress io.Writer) (Expansion, error) {
	kube, namespace, err := q.cluster.Connect(progress)
	if err != nil {
		return Expansion{}, err
	}
	s := &search{catalog: catalog{ctx: ctx, kube: kube, namespace: namespace}}
	if q.allNamespaces {
		s.namespace = ""
	}
	asked, _, _ = strings.Cut(strings.TrimSpace(asked), "#")
	asked, s.query, _ = strings.Cut(asked, "?")
	path, err := s.chooseDomain(asked, q.domain)
	if err != nil {
		return Expansion{}, err
	}
	if route.TrimPasted(path) == "" {
		return Expansion{}, fmt.Errorf("%q is the front page of domain %q: add a code", asked, s.domain.Name)
	}

	var blocksKnown bool
	if s.blocks, blocksKnown, err = cli.ReadBlocks(ctx, kube); err != nil {
		return Expansion{}, err
	}
	s.forbidden.blocks = !blocksKnown

	results := map[string]resolve.Result{}
	reading, found := resolve.Lookup(s.domain, path, func(code resolve.Spelling) resolve.Standing {
		results[code.Text] = resolve.Code(&s.catalog, s.domain, code)
		return results[code.Text].Standing
	})
	if s.err != nil {
		return Expansion{}, s.err
	}
	if s.forbidden.claims {
		fmt.Fprintf(progress, "You may not read claims, so this answer rests on the links %s.\n", s.ownScope())
	}
	expansion := s.explain(reading, results[reading.Code.Text])
	if !found {
		if location, ok := resolve.NotFoundLocation(s.blocks, s.domain, path); ok && !s.forbidden.claims && reading.View == resolve.Redirect {
			expansion.Why += "; the domain sends its visitors to " + location
		}
		expansion.Why += cli.SchemeHint(asked)
	}
	return expansion, nil
}

// search is the state of one Answer.
type search struct {
	catalog
	// query is that of the URL that was asked about.
	query string
	// hostless is true if other domains own all of the domain's hosts, so that no visitor reaches it.
	hostless bool
}

// chooseDomain sets s.domain: to the domain of the host if asked is a URL, and otherwise to the one
// with the given name. It returns the path to look up in that domain.
func (s *search) chooseDomain(asked, name string) (path string, err error) {
	domains, err := s.domains()
	if err != nil {
		return "", err
	}
	hosts := route.AssignHosts(domains)
	advice := "see kubectl get linkdomains"
	if s.forbidden.domains {
		advice = "you may not read domains, and no link " + s.ownScope() + " is served there: choose another --namespace or --domain"
	}
	if !strings.Contains(asked, "://") {
		i := slices.IndexFunc(domains, func(d *route.Domain) bool { return d.Name == name })
		if i < 0 {
			return "", fmt.Errorf("found no domain %.253q: %s%s", name, advice, cli.SchemeHint(asked))
		}
		s.domain, s.hostless = domains[i], !slices.Contains(slices.Collect(maps.Values(hosts)), domains[i])
		return strings.TrimPrefix(asked, "/"), nil
	}
	url, err := target.Parse(asked)
	if err != nil {
		return "", fmt.Errorf("the URL %w", err)
	}
	if s.domain = hosts[url.Host]; s.domain == nil {
		return "", fmt.Errorf("found no domain with the host %q: %s", url.Host, advice)
	}
	path, inside := s.domain.CutPrefix(url.Path())
	if !inside {
		return "", fmt.Errorf("the URL is outside domain %q: its short URLs start with %s/", s.domain.Name, s.domain.URL)
	}
	return path, nil
}
