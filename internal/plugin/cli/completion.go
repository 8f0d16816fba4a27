package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// completionTimeout is the longest that a shell waits for completions from the cluster.
const completionTimeout = 5 * time.Second

// CompleteFlag registers the function that completes a flag's value.
func CompleteFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete)) // fails only for a flag that was never defined
}

// CompleteSharedFlags registers completion for the flags that mean the same in every command,
// unless a command has registered its own. Call it after all commands have been added to root.
func (c Cluster) CompleteSharedFlags(root *cobra.Command) {
	CompleteFlag(root, "namespace", c.completeNames(schema.GroupVersionKind{Version: "v1", Kind: "NamespaceList"}))
	CompleteFlag(root, "context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.flags.ToRawKubeConfigLoader().RawConfig() // an unreadable kubeconfig has no contexts to complete
		return startingWith(typed, slices.Collect(maps.Keys(config.Contexts)))
	})
	for _, cmd := range root.Commands() {
		for flag, complete := range map[string]cobra.CompletionFunc{
			"domain":  c.completeNames(v1.GroupVersion.WithKind("LinkDomainList")),
			"dry-run": cobra.FixedCompletions(dryRunModes, cobra.ShellCompDirectiveNoFileComp),
		} {
			if _, registered := cmd.GetFlagCompletionFunc(flag); !registered && cmd.Flags().Lookup(flag) != nil {
				CompleteFlag(cmd, flag, complete)
			}
		}
	}
}

// completeNames completes the names of the objects of a cluster-scoped kind, given the kind of its
// list.
func (c Cluster) completeNames(list schema.GroupVersionKind) cobra.CompletionFunc {
	return c.CompleteFromCluster(func(ctx context.Context, kube client.Client, _ string) (names []string, err error) {
		var objects metav1.PartialObjectMetadataList
		objects.SetGroupVersionKind(list)
		err = kube.List(ctx, &objects)
		for i := range objects.Items {
			names = append(names, objects.Items[i].Name)
		}
		return names, err
	})
}

// completeFromLinks completes the words that a function picks from each link in the namespace.
func (c Cluster) completeFromLinks(words func(*v1.ShortLink) []string) cobra.CompletionFunc {
	return c.CompleteFromCluster(func(ctx context.Context, kube client.Client, namespace string) (all []string, err error) {
		links, err := ListLinks(ctx, kube, namespace, labels.Everything())
		for i := range links {
			all = append(all, words(&links[i])...)
		}
		return all, err
	})
}

// CompleteLinkNames completes the names of the links in the namespace.
func (c Cluster) CompleteLinkNames() cobra.CompletionFunc {
	return c.completeFromLinks(func(link *v1.ShortLink) []string { return []string{link.Name} })
}

// CompleteCodes completes the codes that the namespace's links have in a domain. It takes a pointer
// because --domain has not been parsed yet when completion is registered.
func (c Cluster) CompleteCodes(domain *string) cobra.CompletionFunc {
	return c.completeFromLinks(func(link *v1.ShortLink) []string {
		if link.Spec.Domain != *domain {
			return nil
		}
		return link.Status.Codes()
	})
}

// CompleteFromCluster completes the words that read returns, given a client and the namespace.
// Errors are dropped, because a shell has nowhere to show them.
func (c Cluster) CompleteFromCluster(read func(context.Context, client.Client, string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		*c.flags.Timeout = completionTimeout.String()
		kube, namespace, err := c.Connect(io.Discard)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Root().Context(), completionTimeout)
		defer cancel()
		words, _ := read(ctx, kube, namespace)
		return startingWith(typed, words)
	}
}

func startingWith(typed string, words []string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) })
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}

// CompleteManifestPaths completes the paths of YAML and JSON files.
func CompleteManifestPaths(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

// CompleteChoices completes a flag's value from a fixed list.
func CompleteChoices(cmd *cobra.Command, flag string, choices ...string) {
	CompleteFlag(cmd, flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
}
