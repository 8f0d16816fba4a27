package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/formats"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
)

// linkChange is what the import does in the cluster for one entry of the file.
type linkChange struct {
	formats.Entry
	// outcome is "created", "configured" or "unchanged", the words that kubectl apply prints.
	outcome string
	// refusal is why the change cannot be made, or nil.
	refusal error
	// notes say what happens to codes that the existing link has and the row does not.
	notes []string
}

// plan decides whether each entry creates a link, updates one or changes nothing, by comparing it
// with the links in its namespace. It refuses an entry whose code belongs to another of those
// links.
func (o *options) plan(ctx context.Context, kube client.Client, namespace string, entries []formats.Entry) ([]*linkChange, error) {
	changes := make([]*linkChange, len(entries))
	for n, entry := range entries {
		entry.Link.Namespace = cmp.Or(entry.Link.Namespace, namespace)
		changes[n] = &linkChange{Entry: entry, outcome: "created"}
	}
	existing, err := listExistingLinks(ctx, kube, changes)
	if err != nil {
		return nil, err
	}
	replaced := map[client.ObjectKey]bool{}
	for _, change := range changes {
		key := client.ObjectKeyFromObject(&change.Link)
		if current := existing[key]; current != nil {
			o.planUpdate(change, current)
			replaced[key] = change.refusal == nil && change.outcome == "configured"
		}
	}
	// holders says which link has each code, by claim name. A link that is overwritten gives up its
	// codes, except for the aliases that it keeps.
	holders := map[string]client.ObjectKey{}
	for key, link := range existing {
		for _, c := range link.Status.Codes() {
			if !replaced[key] {
				holders[o.claimName(link, c)] = key
			}
		}
	}
	for _, change := range changes {
		key := client.ObjectKeyFromObject(&change.Link)
		for _, c := range change.Link.Spec.Aliases {
			if replaced[key] && slices.Contains(existing[key].Spec.Aliases, c) { // the link keeps this alias
				holders[o.claimName(&change.Link, c)] = key
			}
		}
	}
	for _, change := range changes {
		for _, c := range change.Link.Spec.DeclaredCodes() {
			if holder, held := holders[o.claimName(&change.Link, c)]; held && holder != client.ObjectKeyFromObject(&change.Link) {
				change.refusal = fmt.Errorf("code %q is held by link %s: choose another code, or delete that link", c, holder)
			}
		}
	}
	return changes, nil
}

func (o *options) claimName(link *v1.ShortLink, c string) string {
	return code.ClaimName(link.Spec.Domain, c, o.matching(link))
}

// matching returns how a link's domain compares codes. If the domain is not known, it assumes
// Exact.
func (o *options) matching(link *v1.ShortLink) v1.CodeMatching {
	if domain := o.readOptions.Domains[link.Spec.Domain]; domain != nil {
		return domain.Spec.CodeMatching
	}
	return v1.MatchExact
}

// planUpdate turns a change into an update of the existing link with the same name. Labels and
// annotations that the row does not mention are kept.
func (o *options) planUpdate(change *linkChange, current *v1.ShortLink) {
	updated := current.DeepCopy()
	updated.Spec = change.Link.Spec
	notes, err := preserveCodes(&updated.Spec, &current.Spec, o.matching(updated))
	updated.Labels = labels.Merge(current.Labels, change.Link.Labels)
	updated.Annotations = labels.Merge(current.Annotations, change.Link.Annotations)
	change.Link, change.notes = *updated, notes
	switch {
	case err != nil:
		change.refusal = fmt.Errorf("link %s %w", client.ObjectKeyFromObject(current), err)
	case equality.Semantic.DeepEqual(formats.CleanLink(updated), formats.CleanLink(current)):
		change.outcome = "unchanged"
	case o.overwrite:
		change.outcome = "configured"
	default:
		change.refusal = fmt.Errorf("link %s exists, and differs from this row: give --overwrite to replace it", client.ObjectKeyFromObject(current))
	}
}

// listExistingLinks returns the links in every namespace that the import writes to.
func listExistingLinks(ctx context.Context, kube client.Client, changes []*linkChange) (map[client.ObjectKey]*v1.ShortLink, error) {
	namespaces := map[string]bool{}
	for _, change := range changes {
		namespaces[change.Link.Namespace] = true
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
