package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// itemsPerList is kubectl's page size.
const itemsPerList = 500

// linkScope is the links that names, -n, -A and -l choose.
type linkScope struct {
	names         []string
	allNamespaces bool
	selector      string
}

func (s *linkScope) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "Take the links of every namespace.")
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "Take only links with these labels, such as team=docs.")
}

func (s *linkScope) links(ctx context.Context, kube client.Client, namespace string) ([]v1.ShortLink, error) {
	selector, err := labels.Parse(s.selector)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--selector: %w: write one such as team=docs", err)
	case len(s.names) > 0 && (s.allNamespaces || s.selector != ""):
		return nil, errors.New("names cannot be combined with --all-namespaces or --selector: leave out one or the other")
	case s.allNamespaces:
		return linksIn(ctx, kube, "", selector)
	case len(s.names) == 0:
		return linksIn(ctx, kube, namespace, selector)
	}
	names := slices.Compact(slices.Sorted(slices.Values(s.names)))
	links := make([]v1.ShortLink, len(names))
	for i, name := range names {
		if err := kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &links[i]); err != nil {
			return nil, fmt.Errorf("read link %s/%s: %w: see kubectl get shortlinks -n %[1]s", namespace, name, explain(err))
		}
	}
	return links, nil
}

// linksIn lists the links of a namespace, or of all if it is empty.
func linksIn(ctx context.Context, kube client.Client, namespace string, selector labels.Selector) (links []v1.ShortLink, err error) {
	for next := ""; ; {
		var page v1.ShortLinkList
		options := &client.ListOptions{Namespace: namespace, LabelSelector: selector, Limit: itemsPerList, Continue: next}
		if err := kube.List(ctx, &page, options); err != nil {
			return nil, fmt.Errorf("list links: %w", explain(err))
		}
		if links, next = append(links, page.Items...), page.Continue; next == "" {
			return links, nil
		}
	}
}
