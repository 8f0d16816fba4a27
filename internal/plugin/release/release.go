// Package release is `kubectl shortlink release`, which frees a code or hands it to another link,
// by deleting or rewriting its claim.
package release

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/duration"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

const (
	maxAgeDays  = 36500
	giveTheCode = "give its code and --domain, which kubectl shortlink expand shows"
)

type releasing struct {
	cluster                      cli.Cluster
	domain, to, olderThan        string
	dryRun                       string
	orphaned, allNamespaces, yes bool

	code      string
	recipient client.ObjectKey
	age       time.Duration
}

// NewCommand returns the release command.
func NewCommand(kube cli.Cluster) *cobra.Command {
	r := releasing{cluster: kube}
	cmd := &cobra.Command{
		Use:   "release CODE | --orphaned --older-than AGE",
		Short: "Free a code that no link wants, or hand it over (for administrators)",
		Long: "Free a code that no link wants. Any namespace can then take it, and with it the visitors of every printed copy.\n" +
			"With --to, the claim is rewritten in one step, so the code is never free.",
		Example: `  # Free the code of a deleted link
  kubectl shortlink release handbook

  # Hand it to a link that declares it
  kubectl shortlink release handbook --to people/handbook

  # See which codes, claimed over 90 days ago, no link wants
  kubectl shortlink release --orphaned --older-than 90d -A --dry-run=client`,
		ValidArgsFunction: kube.CompleteFromCluster(r.claimedCodes),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := r.readArguments(args); err != nil {
				return err
			}
			return r.run(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.domain, "domain", "", `The name of a LinkDomain. Unset, "default" for a code, and all with --orphaned.`)
	flags.StringVar(&r.to, "to", "", "The `namespace/name` of the link that gets the code. It must declare it, or a code under it.")
	flags.BoolVar(&r.orphaned, "orphaned", false, "Free every code of the namespace that no link wants.")
	flags.StringVar(&r.olderThan, "older-than", "", "With --orphaned, the least `age` of a claim, such as 90d or 12h. It counts from the claim, not from its link's deletion.")
	flags.BoolVarP(&r.allNamespaces, "all-namespaces", "A", false, "With --orphaned, take the codes of every namespace.")
	flags.BoolVarP(&r.yes, "yes", "y", false, "Do not ask for confirmation.")
	flags.StringVar(&r.dryRun, "dry-run", "none", `"client" only reads, and "server" has the API server check each change. Neither stores it.`)
	return cmd
}

func (r *releasing) readArguments(args []string) (err error) {
	switch {
	case r.dryRun != "none" && r.dryRun != "client" && r.dryRun != "server":
		return fmt.Errorf("--dry-run cannot be %q: write none, client or server", r.dryRun)
	case r.domain != "" && len(validation.IsDNS1123Subdomain(r.domain)) > 0:
		return fmt.Errorf("--domain %q is not the name of a LinkDomain: see kubectl get linkdomains", r.domain)
	case r.orphaned && (len(args) > 0 || r.to != ""):
		return errors.New("--orphaned takes no code and no --to: leave out one or the other")
	case r.orphaned && r.olderThan == "":
		return errors.New("--older-than is required with --orphaned: give an age such as 90d, or 0s for every claim")
	case r.orphaned:
		r.age, err = parseClaimAge(r.olderThan)
		return err
	case len(args) != 1:
		return fmt.Errorf("release takes one code, not %d: name one, or give --orphaned and --older-than", len(args))
	case r.olderThan != "" || r.allNamespaces:
		return errors.New("--older-than and --all-namespaces belong to --orphaned: leave them out for one code")
	case strings.Contains(args[0], "://"):
		return fmt.Errorf("%.140q is a URL: %s", args[0], giveTheCode)
	}
	r.code, r.domain = args[0], cmp.Or(r.domain, v1.DefaultDomain)
	r.recipient.Namespace, r.recipient.Name, _ = strings.Cut(r.to, "/")
	if r.to != "" && len(validation.IsDNS1123Label(r.recipient.Namespace))+len(validation.IsDNS1123Subdomain(r.recipient.Name)) > 0 {
		return fmt.Errorf("--to %q does not name a link: write namespace/name", r.to)
	}
	return code.Validate(r.code, v1.MatchExact)
}

func parseClaimAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.Atoi(digits); err == nil && days >= 0 && days <= maxAgeDays {
			return time.Duration(days) * day, nil
		}
	} else if age, err := time.ParseDuration(text); err == nil && age >= 0 && age <= maxAgeDays*day {
		return age, nil
	}
	return 0, fmt.Errorf("--older-than cannot be %q: write an age such as 90d or 12h, up to %dd", text, maxAgeDays)
}

func (r *releasing) run(ctx context.Context, in io.Reader, out, progress io.Writer) error {
	kube, namespace, err := r.cluster.Connect(progress)
	if err != nil {
		return err
	}
	plan, err := r.plan(ctx, kube, namespace)
	if err != nil {
		return err
	}
	if len(plan) == 0 {
		fmt.Fprintln(progress, "Found no code that is so old and that no link wants.")
		return nil
	}
	if err := cli.PrintTable(progress, planRows(plan)); err != nil {
		return err
	}
	if !r.yes && r.dryRun == "none" {
		if err := r.confirm(ctx, in, progress, len(plan)); err != nil {
			return err
		}
		// A link can come back without a change to its claim, which no precondition would catch.
		now, err := r.plan(ctx, kube, namespace)
		if err != nil {
			return err
		}
		if err := stillPlanned(plan, now); err != nil {
			return err
		}
	}
	for i, step := range plan {
		if err := r.carryOut(ctx, kube, step, out); err != nil {
			return fmt.Errorf("%w (%d of %d codes were done)", err, i, len(plan))
		}
	}
	return nil
}

func planRows(plan []releaseStep) [][]string {
	rows := [][]string{{"DOMAIN", "CODE", "OWNER", "AGE", "ASKED FOR BY"}}
	for _, step := range plan {
		spec := &step.claim.Spec
		rows = append(rows, []string{
			spec.Domain, spec.Code, strings.TrimSuffix(spec.Link.Namespace+"/"+spec.Link.Name, "/"),
			duration.HumanDuration(time.Since(step.claim.CreationTimestamp.Time)), cmp.Or(strings.Join(step.waiting, ","), "<none>"),
		})
	}
	return rows
}

func (r *releasing) confirm(ctx context.Context, in io.Reader, progress io.Writer, codes int) error {
	if r.to != "" {
		fmt.Fprintf(progress, "Printed copies will lead to link %s. Hand the code over? [y/N] ", r.to)
	} else {
		fmt.Fprintf(progress, "Printed copies will lead to whoever takes a code next. Release %d? [y/N] ", codes)
	}
	answers := make(chan string, 1)
	go func() { // a read cannot be interrupted
		line, _ := bufio.NewReader(io.LimitReader(in, 64)).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(progress)
	return errors.New("not confirmed, so nothing was changed: answer y, or give --yes")
}

func (r *releasing) carryOut(ctx context.Context, kube client.Client, step releaseStep, out io.Writer) error {
	claim, done := step.claim, "released"
	if err := checkHolder(ctx, kube, claim); err != nil {
		return err
	}
	if r.dryRun == "server" {
		kube = client.NewDryRunClient(kube)
	}
	if r.to != "" {
		done = "handed to " + r.to
	}
	var err error
	switch {
	case r.dryRun == "client":
	case r.to == "":
		err = kube.Delete(ctx, claim, client.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion})
	default:
		claim.Spec.Link, claim.Spec.Origin = step.owner, v1.OriginDeclared
		if step.owner.Name == "" {
			claim.Spec.Origin = v1.OriginReserved
		}
		err = kube.Update(ctx, claim, client.FieldOwner(cli.FieldOwner))
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return changedMeanwhile(claim)
	} else if err != nil {
		return fmt.Errorf("release code %q: %w", claim.Spec.Code, forAdministrators(err))
	}
	if r.dryRun != "none" {
		done += " (" + r.dryRun + " dry run)"
	}
	_, err = fmt.Fprintf(out, "code %q of domain %q %s\n", claim.Spec.Code, claim.Spec.Domain, done)
	return err
}

func (r *releasing) claimedCodes(ctx context.Context, kube client.Client, _ string) (codes []string, err error) {
	claims, err := claimsOf(ctx, kube, cmp.Or(r.domain, v1.DefaultDomain))
	for i := range claims {
		codes = append(codes, claims[i].Spec.Code)
	}
	return codes, err
}

func forAdministrators(err error) error {
	if apierrors.IsForbidden(err) {
		return fmt.Errorf("%w: ask an administrator to release it", err)
	}
	return err
}
