package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
)

// Selection says which links a command works on: those named in its arguments, or those that
// --namespace, --all-namespaces, --selector and --tag match.
type Selection struct {
	Names         []string
	AllNamespaces bool
	Selector      string
	Tags          []string
}

// AddFlags adds --all-namespaces, --selector and --tag to a command.
func (s *Selection) AddFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.AllNamespaces, "all-namespaces", "A", false, "Select links in all namespaces.")
	s.AddFilterFlags(cmd)
}

// AddFilterFlags is AddFlags for a command that works in one namespace.
func (s *Selection) AddFilterFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.Selector, "selector", "l", "", "Select only the links with these labels, such as team=docs.")
	cmd.Flags().StringSliceVar(&s.Tags, "tag", nil, "Select only the links with this tag, in upper or lower case. Repeat the flag for links that have them all.")
}

// HasFilter reports whether --selector or --tag was given.
func (s *Selection) HasFilter() bool { return s.Selector != "" || len(s.Tags) > 0 }

func (s *Selection) lacksTag(link v1.ShortLink) bool {
	return slices.ContainsFunc(s.Tags, func(tag string) bool { return !code.Contains(link.Tags(), strings.TrimSpace(tag), v1.MatchIgnoreCase) })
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
	case len(s.Names) > 0 && (s.AllNamespaces || s.HasFilter()):
		return nil, errors.New("names cannot be combined with --all-namespaces, --selector or --tag: leave out one or the other")
	case s.Tags != nil && len(s.Tags) == 0:
		return nil, errors.New("--tag is empty: give a tag, or leave the flag out")
	case s.AllNamespaces:
		namespace = ""
	}
	if len(s.Names) == 0 {
		links, err := ListLinks(ctx, kube, namespace, selector)
		return slices.DeleteFunc(links, s.lacksTag), err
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
