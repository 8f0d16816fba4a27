// Package create is `kubectl shortlink create`, which makes one link and prints its short URL.
package create

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/resolve"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
)

type options struct {
	cluster cli.Cluster
	output  *genericclioptions.PrintFlags
	name    string
	labels  map[string]string
	spec    v1.ShortLinkSpec
	dryRun  string
	timeout time.Duration
}

// NewCommand returns the create command.
func NewCommand(cluster cli.Cluster) *cobra.Command {
	o := options{cluster: cluster, output: genericclioptions.NewPrintFlags("")}
	cmd := &cobra.Command{
		Use:   "create URL",
		Short: "Create a link and print its short URL",
		Long: "Create a link, wait until it is ready, and print its short URL. If the link is refused, print the reason.\n" +
			"Running the same command again prints the same URL.",
		Example: `  # Shorten a URL, with a generated code
  kubectl shortlink create https://example.com/handbook

  # Choose the code
  kubectl shortlink create https://example.com/handbook --code handbook -n docs

  # Write a manifest for Git, without a cluster
  kubectl shortlink create https://example.com/bond --code 007 --dry-run=client -o yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("create takes one URL, not %d: put it in quotes, and give a code with --code", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			o.spec.Target = strings.TrimSpace(args[0])
			return o.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.name, "name", "", "The name of the ShortLink object. By default it is derived from the code or the URL.")
	flags.StringVar(&o.spec.Code, "code", "", "The code, which is the path of the short URL. By default one is generated.")
	flags.StringSliceVar(&o.spec.Aliases, "alias", nil, "Another code for the link. Repeat the flag to add more.")
	flags.StringSliceVar(&o.spec.Tags, "tag", nil, "A word to find the link by. Repeat the flag to add more.")
	flags.StringToStringVarP(&o.labels, "labels", "l", nil, "Labels for the link, such as team=docs,tier=public.")
	flags.StringVar(&o.spec.Domain, "domain", "", `The name of the LinkDomain that serves the link. By default it is the one named "default".`)
	flags.StringVar(&o.spec.Description, "description", "", "What the link is for.")
	flags.StringVar(&o.dryRun, "dry-run", "none", `Do not store the link: "client" checks it without a cluster, and "server" has the API server check it.`)
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "How long to wait until the link is ready.")
	o.output.AddFlags(cmd)
	cli.CompleteChoices(cmd, "output", o.output.AllowedFormats()...)
	return cmd
}

func (o *options) run(ctx context.Context, out, progress io.Writer) error {
	link, err := o.buildLink()
	if err != nil {
		return err
	}
	// Check --output before writing, so that a mistake in it does not leave a link behind.
	printer, err := o.output.ToPrinter()
	if err != nil {
		return err
	}
	if o.dryRun != "client" {
		if err := o.createAndWait(ctx, link, progress); err != nil {
			return err
		}
	}
	switch {
	case *o.output.OutputFormat != "" || *o.output.TemplatePrinterFlags.TemplateArgument != "":
		link.SetGroupVersionKind(v1.GroupVersion.WithKind("ShortLink"))
		return printer.PrintObj(link, out)
	case o.dryRun != "none":
		_, err = fmt.Fprintf(out, "shortlink.shortlink.dev/%s created (%s dry run)\n", link.Name, o.dryRun)
	default:
		_, err = fmt.Fprintln(out, link.Status.URL)
	}
	return err
}

// buildLink builds the link from the flags. It refuses whatever would be invalid in every domain.
func (o *options) buildLink() (*v1.ShortLink, error) {
	if err := cli.ValidateDryRun(o.dryRun); err != nil {
		return nil, err
	}
	if o.timeout <= 0 {
		return nil, fmt.Errorf("--timeout cannot be %s: write a time such as 30s", o.timeout)
	}
	if _, err := target.Parse(o.spec.Target); err != nil {
		return nil, fmt.Errorf("the URL %w", err)
	}
	if o.spec.Code != "" {
		if err := code.Validate(o.spec.Code, v1.MatchExact); err != nil {
			return nil, fmt.Errorf("--code: %w", err)
		}
	}
	for i, alias := range o.spec.Aliases {
		if err := code.Validate(alias, v1.MatchExact); err != nil {
			return nil, fmt.Errorf("--alias: %w", err)
		}
		if i == v1.MaxAliases || code.Contains(o.spec.Aliases[:i], alias, v1.MatchExact) || alias == o.spec.Code {
			return nil, fmt.Errorf("--alias %q is one too many: give each code once, and up to %d aliases", alias, v1.MaxAliases)
		}
	}
	for i, tag := range o.spec.Tags {
		tag = strings.TrimSpace(tag)
		if o.spec.Tags[i] = tag; i == v1.MaxTags || tag == "" || utf8.RuneCountInString(tag) > v1.MaxTagLength || slices.Contains(o.spec.Tags[:i], tag) {
			return nil, fmt.Errorf("--tag cannot be %.70q: give up to %d different tags, of 1 to %d characters", tag, v1.MaxTags, v1.MaxTagLength)
		}
	}
	if _, err := labels.ValidatedSelectorFromSet(o.labels); err != nil {
		return nil, fmt.Errorf("--labels: %w", err)
	}
	if err := cli.ValidateDomain(o.spec.Domain); err != nil {
		return nil, err
	}
	name := cmp.Or(o.name, cli.LinkName(o.spec))
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("--name %q cannot name an object: use lower-case letters, digits, dashes and dots", name)
	}
	// As in kubectl, a printed manifest has a namespace only if --namespace was given.
	return &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: o.cluster.NamespaceFlag(), Labels: o.labels}, Spec: o.spec}, nil
}

// createAndWait creates the link and waits until it is ready. If an earlier run has created the
// same link, it uses that one. Afterwards, link holds the object as the cluster has it.
func (o *options) createAndWait(ctx context.Context, link *v1.ShortLink, progress io.Writer) error {
	kube, namespace, err := o.cluster.Connect(progress)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	link.Namespace = namespace
	key := client.ObjectKeyFromObject(link)
	options := []client.CreateOption{client.FieldOwner(cli.FieldOwner)}
	if o.dryRun == "server" {
		options = append(options, client.DryRunAll)
	}
	if err := refuseBlocked(ctx, kube, &link.Spec); err != nil {
		return err
	}
	err = kube.Create(ctx, link, options...)
	created := err == nil
	if apierrors.IsAlreadyExists(err) {
		*link = v1.ShortLink{}
		if err := kube.Get(ctx, key, link); err != nil {
			return fmt.Errorf("link %s exists, and cannot be read: %w", key, err)
		}
		if !o.matchesFlags(link.Spec) || !labels.SelectorFromSet(o.labels).Matches(labels.Set(link.Labels)) {
			return fmt.Errorf("link %s exists with another target, code, aliases, domain, description, tags or labels: edit it, or choose another --name", key)
		}
		fmt.Fprintf(progress, "Link %s exists already.\n", key)
	} else if err != nil {
		return fmt.Errorf("create link %s: %w", key, cli.WithInstallHint(err))
	}
	if o.dryRun == "server" {
		return nil
	}
	if err := waitUntilReady(ctx, kube, link); err != nil {
		// A user who may not read the blocks learns of one only now.
		if cause, _ := cli.WhyNotReady(link); created && cli.IsBlocked(link) && kube.Delete(ctx, link, client.Preconditions{UID: &link.UID}) == nil {
			return fmt.Errorf("the link was refused, and has been deleted again: %s", cli.Printable(cause))
		}
		return err
	}
	if active := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionActive); active != nil && active.Status != metav1.ConditionTrue {
		fmt.Fprintf(progress, "Warning: link %s does not redirect now (%s).\n", key, active.Reason)
	}
	return nil
}

// refuseBlocked returns an error if the user may read the blocks, and one of them would stop the link.
func refuseBlocked(ctx context.Context, kube client.Client, spec *v1.ShortLinkSpec) error {
	blocks, _, err := cli.ReadBlocks(ctx, kube)
	if blocks == nil {
		return err
	}
	domains, err := cli.ListDomains(ctx, kube)
	domain := domains[cmp.Or(spec.Domain, v1.DefaultDomain)]
	if domain == nil {
		return err
	}
	parsed, _ := route.New(spec)
	if refusal := resolve.BlockOfLink(blocks, domain, parsed, spec.DeclaredCodes()); refusal != nil {
		return fmt.Errorf("the link was not created: %s: %s", refusal.Reason, cli.Printable(refusal.Message))
	}
	return nil
}

// matchesFlags reports whether an existing link is the one that the flags ask for. It may have more
// than they ask for, such as further aliases.
func (o *options) matchesFlags(spec v1.ShortLinkSpec) bool {
	return spec.Target == o.spec.Target && spec.Code == o.spec.Code && spec.Domain == cmp.Or(o.spec.Domain, v1.DefaultDomain) &&
		(o.spec.Description == "" || spec.Description == o.spec.Description) &&
		!slices.ContainsFunc(o.spec.Tags, func(tag string) bool { return !slices.Contains(spec.Tags, tag) }) &&
		!slices.ContainsFunc(o.spec.Aliases, func(alias string) bool { return !slices.Contains(spec.Aliases, alias) })
}

// waitUntilReady polls a link until it is Ready, it is refused, or ctx ends. It stores each version
// that it reads in link.
func waitUntilReady(ctx context.Context, kube client.Client, link *v1.ShortLink) error {
	key := client.ObjectKeyFromObject(link)
	cause := "no controller has seen it: ask an administrator whether shortlink-controller is running"
	err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var current v1.ShortLink
		if err := kube.Get(ctx, key, &current); err != nil {
			return false, fmt.Errorf("link %s was created, but cannot be read: %w: run this again", key, err)
		}
		*link = current
		ready := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionReady)
		if ready == nil || link.Status.ObservedGeneration != link.Generation {
			return false, nil
		}
		cause = ready.Reason + ": " + ready.Message
		if meta.IsStatusConditionTrue(link.Status.Conditions, v1.ConditionStalled) {
			return false, fmt.Errorf("link %s was refused: %s\nEdit it, or remove it with: kubectl delete shortlink %s -n %s", key, cause, key.Name, key.Namespace)
		}
		return ready.Status == metav1.ConditionTrue, nil
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("link %s was created, but is not ready within --timeout: %s", key, cause)
	}
	return err
}
