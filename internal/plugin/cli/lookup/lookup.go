// Package lookup finds out what a command's CODE|URL argument refers to, from whatever the user may
// read in the cluster.
package lookup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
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
	cmd.Flags().StringVar(&q.domain, "domain", v1.DefaultDomain, "The LinkDomain of a bare code. A URL names its own.")
	cmd.Flags().BoolVarP(&q.allNamespaces, "all-namespaces", "A", false, "If you may not read claims, search the links of every namespace.")
}

// codeLookup answers one question with whatever the user may read.
type codeLookup struct {
	kube client.Client
	// namespace is searched by a user who may not read claims. Empty is all.
	namespace string
	links     []v1.ShortLink
	listed    bool

	domain *route.Domain
	// A domain that is hidden is known only by its links' short URLs, and its policy by their conditions.
	domainsHidden, claimsHidden bool
}

// Answer looks up a code or short URL in the cluster. If the answer is limited by what the user may
// read, it says so on progress.
func (q *Question) Answer(ctx context.Context, asked string, progress io.Writer) (Expansion, error) {
	kube, namespace, err := q.cluster.Connect(progress)
	if err != nil {
		return Expansion{}, err
	}
	l := &codeLookup{kube: kube, namespace: namespace}
	if q.allNamespaces {
		l.namespace = ""
	}
	asked, _, _ = strings.Cut(strings.TrimSpace(asked), "#")
	asked, query, _ := strings.Cut(asked, "?")
	path, err := l.chooseDomain(ctx, asked, q.domain)
	if err != nil {
		return Expansion{}, err
	}
	if route.TrimPasted(path) == "" {
		return Expansion{}, fmt.Errorf("%q is the front page of domain %q: add a code", asked, l.domain.Name)
	}
	found, err := l.search(ctx, path, query)
	if !found.claimed {
		found.Why += cli.SchemeHint(asked)
	}
	if l.claimsHidden && err == nil {
		fmt.Fprintf(progress, "You may not read claims, so this answer rests on the links %s.\n", l.searched())
	}
	return found, err
}

// chooseDomain sets l.domain, and returns the path that is asked of it.
func (l *codeLookup) chooseDomain(ctx context.Context, asked, name string) (path string, err error) {
	domains, err := l.domains(ctx)
	if err != nil {
		return "", err
	}
	wayOut := "see kubectl get linkdomains"
	if l.domainsHidden {
		wayOut = "you may not read domains, and no link " + l.searched() + " is served there: choose another --namespace or --domain"
	}
	if !strings.Contains(asked, "://") {
		i := slices.IndexFunc(domains, func(d *route.Domain) bool { return d.Name == name })
		if i < 0 {
			return "", fmt.Errorf("found no domain %.253q: %s%s", name, wayOut, cli.SchemeHint(asked))
		}
		l.domain = domains[i]
		return strings.TrimPrefix(asked, "/"), nil
	}
	url, err := target.Parse(asked)
	if err != nil {
		return "", fmt.Errorf("the URL %w", err)
	}
	if l.domain = route.AssignHosts(domains)[url.Host]; l.domain == nil {
		return "", fmt.Errorf("found no domain with the host %q: %s", url.Host, wayOut)
	}
	path, inside := l.domain.CutPrefix(url.Path())
	if !inside {
		return "", fmt.Errorf("the URL is outside domain %q: its short URLs start with %s/", l.domain.Name, l.domain.URL)
	}
	return path, nil
}

func (l *codeLookup) domains(ctx context.Context) (domains []*route.Domain, err error) {
	var list v1.LinkDomainList
	if err := l.kube.List(ctx, &list); apierrors.IsForbidden(err) {
		l.domainsHidden = true
	} else if err != nil {
		return nil, fmt.Errorf("list domains: %w", cli.WithInstallHint(err))
	}
	for i := range list.Items {
		domains = append(domains, route.NewDomain(&list.Items[i]))
	}
	if !l.domainsHidden {
		return domains, nil
	}
	links, err := l.ownLinks(ctx)
	urls := map[string]string{}
	for i := range links {
		if name := links[i].Spec.Domain; urls[name] == "" {
			urls[name] = cli.DomainURL(&links[i])
		}
	}
	for name, url := range urls {
		domains = append(domains, route.NewDomain(&v1.LinkDomain{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.LinkDomainSpec{URL: url}}))
	}
	return domains, err
}

func (l *codeLookup) ownLinks(ctx context.Context) (links []v1.ShortLink, err error) {
	if !l.listed {
		if l.links, err = cli.ListLinks(ctx, l.kube, l.namespace, labels.Everything()); err != nil {
			return nil, fmt.Errorf("%w: name a namespace whose links you may read with --namespace", err)
		}
		l.listed = true
	}
	return l.links, nil
}

func (l *codeLookup) searched() string {
	if l.namespace == "" {
		return "of all namespaces"
	}
	return fmt.Sprintf("of namespace %q", l.namespace)
}

// search keeps the redirector's order: the code, its pages, then the longest code above the path.
func (l *codeLookup) search(ctx context.Context, path, query string) (Expansion, error) {
	text := route.TrimPasted(target.Unescape(path))
	exact, err := l.judge(ctx, text, route.Request{Query: query})
	if err != nil || exact.claimed {
		return exact, err
	}
	if c, page, decided := pageOf(text, l.domain.Spec.CodeMatching); page != "" {
		found, err := l.judge(ctx, c, route.Request{})
		if err != nil || found.claimed || decided {
			if found.Served && (page != infoPage || l.domain.Spec.InfoPages != v1.InfoPagesDisabled) {
				found.Page = page
			} else if found.Served {
				found.Location, found.StatusCode, found.Why = "", 0, "the domain's infoPages is Disabled: ask for the code alone"
			}
			return found, err
		}
	}
	segments := strings.SplitN(path, "/", v1.MaxCodeLength/2+1)
	for n := len(segments) - 1; n > 0; n-- {
		visit := route.Request{Subpath: strings.Join(segments[n:], "/"), Query: query}
		found, err := l.judge(ctx, target.Unescape(strings.Join(segments[:n], "/")), visit)
		if err != nil || found.claimed {
			return found, err
		}
	}
	if location, ok := l.domain.NotFoundLocation(path); ok && !l.claimsHidden {
		exact.Why += "; the domain sends its visitors to " + location
	}
	return exact, nil
}

const infoPage, qrPage = "Info", "QR"

// pageOf returns the code whose page text asks for. All under info/ is decided to be one.
func pageOf(text string, matching v1.CodeMatching) (c, page string, decided bool) {
	const info, qr = "info/", ".qr"
	switch {
	case len(text) > len(info) && code.Same(text[:len(info)], info, matching):
		return text[len(info):], infoPage, true
	case len(text) > len(qr) && code.Same(text[len(text)-len(qr):], qr, matching):
		return text[:len(text)-len(qr)], qrPage, false
	case strings.HasSuffix(text, "+"):
		return text[:len(text)-1], infoPage, false
	}
	return "", "", false
}

// claimOn returns the claim on a code, or nil. It tries both kinds of matching,
// since the domain may be gone, hidden, or re-created with the other.
func claimOn(ctx context.Context, kube client.Client, domain, c string) (*v1.CodeClaim, error) {
	for _, name := range slices.Compact([]string{code.ClaimName(domain, c, v1.MatchExact), code.ClaimName(domain, c, v1.MatchIgnoreCase)}) {
		claim := &v1.CodeClaim{}
		if err := kube.Get(ctx, client.ObjectKey{Name: name}, claim); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("read the claim on code %q: %w", c, cli.WithInstallHint(err))
		} else if err == nil && code.Binding(claim) && code.Same(claim.Spec.Code, c, claim.Spec.CodeMatching) {
			return claim, nil
		}
	}
	return nil, nil
}
