package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/route"
)

// PageSize is how many objects one list request asks for. kubectl uses the same number.
const PageSize = 500

// Selection says which links a command works on: those named in its arguments, or those that
// --namespace, --all-namespaces and --selector match.
type Selection struct {
	Names         []string
	AllNamespaces bool
	Selector      string
}

// AddFlags adds --all-namespaces and --selector to a command.
func (s *Selection) AddFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.AllNamespaces, "all-namespaces", "A", false, "Select links in all namespaces.")
	cmd.Flags().StringVarP(&s.Selector, "selector", "l", "", "Select only the links with these labels, such as team=docs.")
}

// LabelSelector parses --selector.
func (s *Selection) LabelSelector() (labels.Selector, error) {
	selector, err := labels.Parse(s.Selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w: write one such as team=docs", err)
	}
	return selector, nil
}

// Links reads the selected links from the cluster.
func (s *Selection) Links(ctx context.Context, kube client.Client, namespace string) ([]v1.ShortLink, error) {
	selector, err := s.LabelSelector()
	switch {
	case err != nil:
		return nil, err
	case len(s.Names) > 0 && (s.AllNamespaces || s.Selector != ""):
		return nil, errors.New("names cannot be combined with --all-namespaces or --selector: leave out one or the other")
	case s.AllNamespaces:
		return ListLinks(ctx, kube, "", selector)
	case len(s.Names) == 0:
		return ListLinks(ctx, kube, namespace, selector)
	}
	names := slices.Compact(slices.Sorted(slices.Values(s.Names)))
	links := make([]v1.ShortLink, len(names))
	for i, name := range names {
		if err := kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &links[i]); err != nil {
			return nil, fmt.Errorf("read link %s/%s: %w: see kubectl get shortlinks -n %[1]s", namespace, name, WithInstallHint(err))
		}
	}
	return links, nil
}

// ListLinks lists the links of a namespace, page by page. An empty namespace means all namespaces.
func ListLinks(ctx context.Context, kube client.Client, namespace string, selector labels.Selector) (links []v1.ShortLink, err error) {
	for next := ""; ; {
		var page v1.ShortLinkList
		options := &client.ListOptions{Namespace: namespace, LabelSelector: selector, Limit: PageSize, Continue: next}
		if err := kube.List(ctx, &page, options); err != nil {
			return nil, fmt.Errorf("list links: %w", WithInstallHint(err))
		}
		if links, next = append(links, page.Items...), page.Continue; next == "" {
			return links, nil
		}
	}
}

// ListDomains returns the cluster's LinkDomains by name. If the user may not list them, it returns
// a nil map and no error, so that the command can go on without the checks that need them.
func ListDomains(ctx context.Context, kube client.Client) (map[string]*route.Domain, error) {
	var list v1.LinkDomainList
	if err := kube.List(ctx, &list); apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("list the LinkDomains: %w", WithInstallHint(err))
	}
	domains := map[string]*route.Domain{}
	for n := range list.Items {
		domains[list.Items[n].Name] = route.NewDomain(&list.Items[n])
	}
	return domains, nil
}
