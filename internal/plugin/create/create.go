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
	"github.com/shortlink-operator/shortlink/internal/target"
)

const maxCreatedAliases = 32 // as in the schema

type creation struct {
	cluster cli.Cluster
	output  *genericclioptions.PrintFlags
	name    string
	labels  map[string]string
	spec    v1.ShortLinkSpec
	dryRun  string
	timeout time.Duration
}

// NewCommand returns the create command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	c := creation{cluster: kube, output: genericclioptions.NewPrintFlags("")}
	cmd := &cobra.Command{
		Use:   "create URL",
		Short: "Make a link, wait for it, and print its short URL",
		Long: "Make a link, wait until it is ready, and print its short URL, or why it was refused.\n" +
			"Running the same command again prints the same URL.",
		Example: `  # Shorten a URL, with a generated code
  kubectl shortlink create https://example.com/handbook

  # Choose the code
  kubectl shortlink create https://example.com/handbook --code handbook -n docs

  # Write a manifest for Git, with no cluster
  kubectl shortlink create https://example.com/bond --code 007 --dry-run=client -o yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("create takes one URL, not %d: put it in quotes, and give a code with --code", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			c.spec.Target = strings.TrimSpace(args[0])
			return c.run(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.name, "name", "", "The object's name. Unset, it is made from the code or the URL.")
	flags.StringVar(&c.spec.Code, "code", "", "The code. Unset, the domain generates one.")
	flags.StringSliceVar(&c.spec.Aliases, "alias", nil, "Another code for the link. Repeat it for more.")
	flags.StringToStringVarP(&c.labels, "labels", "l", nil, "Labels for the link, such as team=docs,tier=public.")
	flags.StringVar(&c.spec.Domain, "domain", "", `The name of a LinkDomain. Unset, the one called "default".`)
	flags.StringVar(&c.spec.Description, "description", "", "What the link is for.")
	flags.StringVar(&c.dryRun, "dry-run", "none", `"client" needs no cluster, and "server" has the API server check the link. Neither stores it.`)
	flags.DurationVar(&c.timeout, "timeout", 30*time.Second, "How long to wait for the link.")
	c.output.AddFlags(cmd)
	cli.CompleteChoices(cmd, "output", c.output.AllowedFormats()...)
	return cmd
}

func (c *creation) run(ctx context.Context, out, progress io.Writer) error {
	link, err := c.link()
	if err != nil {
		return err
	}
	// Before any write, so that a wrong format leaves nothing behind.
	printer, err := c.output.ToPrinter()
	if err != nil {
		return err
	}
	if c.dryRun != "client" {
		if err := c.submit(ctx, link, progress); err != nil {
			return err
		}
	}
	switch {
	case *c.output.OutputFormat != "" || *c.output.TemplatePrinterFlags.TemplateArgument != "":
		link.SetGroupVersionKind(v1.GroupVersion.WithKind("ShortLink"))
		return printer.PrintObj(link, out)
	case c.dryRun != "none":
		_, err = fmt.Fprintf(out, "shortlink.shortlink.dev/%s created (%s dry run)\n", link.Name, c.dryRun)
	default:
		_, err = fmt.Fprintln(out, link.Status.URL)
	}
	return err
}

// link builds the object, and refuses what no domain would accept.
func (c *creation) link() (*v1.ShortLink, error) {
	if c.dryRun != "none" && c.dryRun != "client" && c.dryRun != "server" {
		return nil, fmt.Errorf("--dry-run cannot be %q: write none, client or server", c.dryRun)
	}
	if c.timeout <= 0 {
		return nil, fmt.Errorf("--timeout cannot be %s: write a time such as 30s", c.timeout)
	}
	if _, err := target.Parse(c.spec.Target); err != nil {
		return nil, fmt.Errorf("the URL %w", err)
	}
	if c.spec.Code != "" {
		if err := code.Validate(c.spec.Code, v1.MatchExact); err != nil {
			return nil, fmt.Errorf("--code: %w", err)
		}
	}
	for i, alias := range c.spec.Aliases {
		if err := code.Validate(alias, v1.MatchExact); err != nil {
			return nil, fmt.Errorf("--alias: %w", err)
		}
		if i == maxCreatedAliases || code.Contains(c.spec.Aliases[:i], alias, v1.MatchExact) || alias == c.spec.Code {
			return nil, fmt.Errorf("--alias %q is one too many: give each code once, and up to %d aliases", alias, maxCreatedAliases)
		}
	}
	if _, err := labels.ValidatedSelectorFromSet(c.labels); err != nil {
		return nil, fmt.Errorf("--labels: %w", err)
	}
	if c.spec.Domain != "" && len(validation.IsDNS1123Subdomain(c.spec.Domain)) > 0 {
		return nil, fmt.Errorf("--domain %q is not the name of a LinkDomain: see kubectl get linkdomains", c.spec.Domain)
	}
	name := cmp.Or(c.name, cli.LinkName(c.spec))
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, fmt.Errorf("--name %q cannot name an object: use lower-case letters, digits, dashes and dots", name)
	}
	// As with kubectl, a manifest has a namespace only if the flag gave one.
	return &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: c.cluster.NamespaceFlag(), Labels: c.labels}, Spec: c.spec}, nil
}

// submit creates the link, or finds it from an earlier run, and leaves in link what the cluster has.
func (c *creation) submit(ctx context.Context, link *v1.ShortLink, progress io.Writer) error {
	kube, namespace, err := c.cluster.Connect(progress)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	link.Namespace = namespace
	key := client.ObjectKeyFromObject(link)
	options := []client.CreateOption{client.FieldOwner(cli.FieldOwner)}
	if c.dryRun == "server" {
		options = append(options, client.DryRunAll)
	}
	if err := kube.Create(ctx, link, options...); apierrors.IsAlreadyExists(err) {
		*link = v1.ShortLink{}
		if err := kube.Get(ctx, key, link); err != nil {
			return fmt.Errorf("link %s exists, and cannot be read: %w", key, err)
		}
		if !c.describes(link.Spec) || !labels.SelectorFromSet(c.labels).Matches(labels.Set(link.Labels)) {
			return fmt.Errorf("link %s exists with another target, code, aliases, domain, description or labels: edit it, or choose another --name", key)
		}
		fmt.Fprintf(progress, "Link %s exists already.\n", key)
	} else if err != nil {
		return fmt.Errorf("create link %s: %w", key, cli.WithInstallHint(err))
	}
	if c.dryRun == "server" {
		return nil
	}
	if err := awaitReady(ctx, kube, link); err != nil {
		return err
	}
	if active := meta.FindStatusCondition(link.Status.Conditions, v1.ConditionActive); active != nil && active.Status != metav1.ConditionTrue {
		fmt.Fprintf(progress, "Warning: link %s does not redirect now (%s).\n", key, active.Reason)
	}
	return nil
}

func (c *creation) describes(spec v1.ShortLinkSpec) bool {
	return spec.Target == c.spec.Target && spec.Code == c.spec.Code && spec.Domain == cmp.Or(c.spec.Domain, v1.DefaultDomain) &&
		(c.spec.Description == "" || spec.Description == c.spec.Description) &&
		!slices.ContainsFunc(c.spec.Aliases, func(alias string) bool { return !slices.Contains(spec.Aliases, alias) })
}

// awaitReady updates link until it is Ready, is refused, or ctx ends.
func awaitReady(ctx context.Context, kube client.Client, link *v1.ShortLink) error {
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
