package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/formats"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

const (
	importWriters = 8
	// importProgressEvery is how many requests lie between two lines of progress.
	importProgressEvery = 500
)

// importStep is what becomes of one entry in the cluster.
type importStep struct {
	formats.Entry
	// outcome is created, configured or unchanged, as kubectl says.
	outcome string
	// refusal is why the step cannot be taken.
	refusal error
	// notes say what becomes of the codes that the link has and the row lacks.
	notes []string
}

// applyFile checks every row against the cluster before it writes the first.
func (i *importing) applyFile(ctx context.Context, in io.Reader, out, progress io.Writer) error {
	kube, namespace, err := i.cluster.Connect(progress)
	if err != nil {
		return err
	}
	if i.options.Domains, err = cli.ListDomains(ctx, kube); err != nil {
		return err
	}
	read, err := formats.Read(in, i.options)
	if err != nil {
		return fmt.Errorf("%s %w", i.file, err)
	}
	steps, err := i.plan(ctx, kube, namespace, read.Entries)
	if err != nil {
		return err
	}
	if err := takeImportSteps(ctx, client.NewDryRunClient(kube), steps, "Checked", progress); err != nil {
		return fmt.Errorf("%w: nothing was written", err)
	}
	read.Entries = nil
	for _, step := range steps {
		if step.refusal != nil {
			read.Problems = append(read.Problems, formats.Remark{Line: step.Line, Message: step.refusal.Error()})
		} else {
			read.Entries = append(read.Entries, step.Entry)
			for _, note := range step.notes {
				read.Notes = append(read.Notes, formats.Remark{Line: step.Line, Message: fmt.Sprintf("link %s %s", client.ObjectKeyFromObject(&step.Link), note)})
			}
		}
	}
	if err := i.report(read, len(steps), progress); err != nil {
		return err
	}
	steps = slices.DeleteFunc(steps, func(step *importStep) bool { return step.refusal != nil })

	suffix := " (server dry run)"
	if i.dryRun == "none" {
		suffix = ""
		if err := takeImportSteps(ctx, kube, steps, "Wrote", progress); err != nil {
			return fmt.Errorf("%w: some links were written, and running this again adds the rest", err)
		}
	}
	var failed int
	for _, step := range steps {
		if step.refusal != nil { // a quota, or a change since the check
			failed++
			fmt.Fprintf(progress, "%s, line %d: error: %v\n", i.file, step.Line, step.refusal)
		} else if _, err := fmt.Fprintf(out, "shortlink.shortlink.dev/%s %s%s\n", step.Link.Name, step.outcome, suffix); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d links were refused, and the others written: remove the cause, and run this again", failed, len(steps))
	}
	if i.dryRun != "none" || i.timeout == 0 {
		return nil
	}
	return i.await(ctx, kube, steps, progress)
}

// plan compares the entries with the links of their namespaces.
func (i *importing) plan(ctx context.Context, kube client.Client, namespace string, entries []formats.Entry) ([]*importStep, error) {
	steps := make([]*importStep, len(entries))
	for n, entry := range entries {
		entry.Link.Namespace = cmp.Or(entry.Link.Namespace, namespace)
		steps[n] = &importStep{Entry: entry, outcome: "created"}
	}
	existing, err := importedNamespaces(ctx, kube, steps)
	if err != nil {
		return nil, err
	}
	replaced := map[client.ObjectKey]bool{}
	for _, step := range steps {
		key := client.ObjectKeyFromObject(&step.Link)
		if current := existing[key]; current != nil {
			i.compare(step, current)
			replaced[key] = step.refusal == nil && step.outcome == "configured"
		}
	}
	holders := map[string]client.ObjectKey{}
	for key, link := range existing {
		for _, c := range link.Status.Codes() {
			if !replaced[key] {
				holders[i.claimName(link, c)] = key
			}
		}
	}
	for _, step := range steps {
		key := client.ObjectKeyFromObject(&step.Link)
		for _, c := range step.Link.Spec.Aliases {
			if replaced[key] && slices.Contains(existing[key].Spec.Aliases, c) { // it stays with its link
				holders[i.claimName(&step.Link, c)] = key
			}
		}
	}
	for _, step := range steps {
		for _, c := range step.Link.Spec.DeclaredCodes() {
			if holder, held := holders[i.claimName(&step.Link, c)]; held && holder != client.ObjectKeyFromObject(&step.Link) {
				step.refusal = fmt.Errorf("code %q is held by link %s: choose another code, or delete that link", c, holder)
			}
		}
	}
	return steps, nil
}

func (i *importing) claimName(link *v1.ShortLink, c string) string {
	return code.ClaimName(link.Spec.Domain, c, i.matching(link))
}

func (i *importing) matching(link *v1.ShortLink) v1.CodeMatching {
	if domain := i.options.Domains[link.Spec.Domain]; domain != nil {
		return domain.Spec.CodeMatching
	}
	return v1.MatchExact
}

// compare turns a step into an update of the link that has its name, keeping that link's other labels and annotations.
func (i *importing) compare(step *importStep, current *v1.ShortLink) {
	updated := current.DeepCopy()
	updated.Spec = step.Link.Spec
	notes, err := keepCodes(&updated.Spec, &current.Spec, i.matching(updated))
	updated.Labels = labels.Merge(current.Labels, step.Link.Labels)
	updated.Annotations = labels.Merge(current.Annotations, step.Link.Annotations)
	step.Link, step.notes = *updated, notes
	switch {
	case err != nil:
		step.refusal = fmt.Errorf("link %s %w", client.ObjectKeyFromObject(current), err)
	case equality.Semantic.DeepEqual(formats.CleanLink(updated), formats.CleanLink(current)):
		step.outcome = "unchanged"
	case i.overwrite:
		step.outcome = "configured"
	default:
		step.refusal = fmt.Errorf("link %s exists, and differs from this row: give --overwrite to replace it", client.ObjectKeyFromObject(current))
	}
}

// importedNamespaces returns the links of every namespace that a step is in.
func importedNamespaces(ctx context.Context, kube client.Client, steps []*importStep) (map[client.ObjectKey]*v1.ShortLink, error) {
	namespaces := map[string]bool{}
	for _, step := range steps {
		namespaces[step.Link.Namespace] = true
	}
	links := map[client.ObjectKey]*v1.ShortLink{}
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		found, err := cli.ListLinks(ctx, kube, namespace, labels.Everything())
		if err != nil {
			return nil, err
		}
		for n := range found {
			links[client.ObjectKeyFromObject(&found[n])] = &found[n]
		}
	}
	return links, nil
}

// takeImportSteps records in each step what the API server holds against it. Any other failure ends all.
func takeImportSteps(ctx context.Context, kube client.Client, steps []*importStep, verb string, progress io.Writer) error {
	steps = slices.DeleteFunc(slices.Clone(steps), func(step *importStep) bool { return step.refusal != nil || step.outcome == "unchanged" })
	kube = client.WithFieldOwner(kube, cli.FieldOwner)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(importWriters)
	var mu sync.Mutex
	var done int
	for _, step := range steps {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			if link := step.Link.DeepCopy(); step.outcome == "created" {
				err = kube.Create(running, link)
			} else {
				err = kube.Update(running, link)
			}
			switch {
			case apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsForbidden(err),
				apierrors.IsNotFound(err), apierrors.IsAlreadyExists(err), apierrors.IsConflict(err):
				step.refusal = fmt.Errorf("the cluster refuses the link: %w", err)
			case err != nil:
				return fmt.Errorf("send link %s: %w", client.ObjectKeyFromObject(&step.Link), err)
			}
			mu.Lock()
			defer mu.Unlock()
			if done++; done%importProgressEvery == 0 {
				fmt.Fprintf(progress, "%s %d of %d links.\n", verb, done, len(steps))
			}
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
