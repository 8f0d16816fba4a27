package plugin

import (
	"context"
	"io"
	"maps"
	"path/filepath"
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

// completionTimeout is how long a shell is kept waiting for a cluster.
const completionTimeout = 5 * time.Second

// Arguments returns the root command's arguments, given the process's. kubectl
// asks a program named kubectl_complete-shortlink for completions, so a link of
// that name to this one is all that it needs.
func Arguments(process []string) []string {
	if strings.TrimSuffix(filepath.Base(process[0]), ".exe") == "kubectl_complete-shortlink" {
		return append([]string{cobra.ShellCompRequestCmd}, process[1:]...)
	}
	return process[1:]
}

func offerFlag(cmd *cobra.Command, flag string, offer cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, offer)) // fails only for a flag that was never defined
}

// offerShared completes the flags that mean the same in every command.
func (c cluster) offerShared(root *cobra.Command) {
	offerFlag(root, "namespace", c.offerNames(schema.GroupVersionKind{Version: "v1", Kind: "NamespaceList"}))
	offerFlag(root, "context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		config, _ := c.flags.ToRawKubeConfigLoader().RawConfig() // one that cannot be read has no contexts
		return startingWith(typed, slices.Collect(maps.Keys(config.Contexts)))
	})
	for _, cmd := range root.Commands() {
		for flag, offer := range map[string]cobra.CompletionFunc{
			"domain":  c.offerNames(v1.GroupVersion.WithKind("LinkDomainList")),
			"dry-run": cobra.FixedCompletions([]string{"none", "client", "server"}, cobra.ShellCompDirectiveNoFileComp),
		} {
			if _, offered := cmd.GetFlagCompletionFunc(flag); !offered && cmd.Flags().Lookup(flag) != nil {
				offerFlag(cmd, flag, offer)
			}
		}
	}
}

func (c cluster) offerNames(list schema.GroupVersionKind) cobra.CompletionFunc {
	return c.offer(func(ctx context.Context, kube client.Client, _ string) (names []string, err error) {
		var objects metav1.PartialObjectMetadataList
		objects.SetGroupVersionKind(list)
		err = kube.List(ctx, &objects)
		for i := range objects.Items {
			names = append(names, objects.Items[i].Name)
		}
		return names, err
	})
}

func (c cluster) offerLinks(words func(*v1.ShortLink) []string) cobra.CompletionFunc {
	return c.offer(func(ctx context.Context, kube client.Client, namespace string) (all []string, err error) {
		links, err := linksIn(ctx, kube, namespace, labels.Everything())
		for i := range links {
			all = append(all, words(&links[i])...)
		}
		return all, err
	})
}

func (c cluster) offerLinkNames() cobra.CompletionFunc {
	return c.offerLinks(func(link *v1.ShortLink) []string { return []string{link.Name} })
}

// offerCodes reads domain once the flags are parsed.
func (c cluster) offerCodes(domain *string) cobra.CompletionFunc {
	return c.offerLinks(func(link *v1.ShortLink) []string {
		if link.Spec.Domain != *domain {
			return nil
		}
		return link.Status.Codes()
	})
}

// offer completes from the cluster. A shell has nowhere to show an error, so it gets no words.
func (c cluster) offer(read func(context.Context, client.Client, string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		*c.flags.Timeout = completionTimeout.String()
		kube, namespace, err := c.connect(io.Discard)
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
