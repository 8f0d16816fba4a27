package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// namespaceLabels bounds the labels that are kept of a namespace. An ordinary namespace keeps them all, so
// that a new selector applies to it at once. One with more than LargeBytes of labels keeps those that some
// domain's selector names, and is read again when a selector names another.
type namespaceLabels struct {
	budget  *budget
	client  *rest.RESTClient
	changed func(name string)

	store cache.Store
	// selected holds every key that a selector has named. It only grows, so its length tells its versions apart.
	selected map[string]bool
	trimmed  map[string]*trimmedLabels // by namespace
}

// trimmedLabels is the selected labels of a namespace that has too many to keep them all.
type trimmedLabels struct {
	// record is what the informer was given.
	record *metav1.PartialObjectMetadata
	labels labels.Set
	// selected is how many keys were selected when the labels were read.
	selected int
	// whole is true if the namespace now has few enough labels, and the informer may not store them yet.
	whole bool
}

// NamespaceLabels returns the labels of a namespace, or at least all that any domain selects by. It
// returns false if the namespace is unknown, or is being read again for a new selector.
func (k *Keeper[L, C]) NamespaceLabels(name string) (labels.Set, bool) {
	k.budget.mu.RLock()
	defer k.budget.mu.RUnlock()
	n := k.namespaces
	switch stored, t := Stored[metav1.PartialObjectMetadata](n.store, name), n.trimmed[name]; {
	case stored == nil, t != nil && n.isOutdated(t):
		return nil, false
	case t != nil:
		return t.labels, true
	default:
		return stored.Labels, true
	}
}

// HasAllLabels reports whether no namespace is waiting to be read again for a new selector.
func (k *Keeper[L, C]) HasAllLabels() bool { return len(k.namespaces.outdated()) == 0 }

func (n *namespaceLabels) isOutdated(t *trimmedLabels) bool {
	return !t.whole && t.selected < len(n.selected)
}

// keep returns the record of a namespace.
func (n *namespaceLabels) keep(namespace *metav1.PartialObjectMetadata) *metav1.PartialObjectMetadata {
	record := &metav1.PartialObjectMetadata{
		TypeMeta:   kept,
		ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, ResourceVersion: namespace.ResourceVersion, Labels: namespace.Labels},
	}
	isLarge := SizeOf(&record.Labels) > LargeBytes
	n.budget.update(func() {
		if isLarge {
			record.Labels = n.trim(record.Labels)
		}
		if isLarge || n.trimmed[record.Name] != nil {
			n.trimmed[record.Name] = &trimmedLabels{record: record, labels: record.Labels, selected: len(n.selected), whole: !isLarge}
		}
	})
	return record
}

// trim copies the selected labels. Deleting the others would not free the map's memory.
func (n *namespaceLabels) trim(all labels.Set) labels.Set {
	trimmed := labels.Set{}
	for key := range n.selected {
		if value, found := all[key]; found {
			trimmed[key] = value
		}
	}
	return trimmed
}

// stored handles the informer's events. It removes the entry of a namespace that no longer needs one.
func (n *namespaceLabels) stored(before, after *metav1.PartialObjectMetadata) {
	last := cmp.Or(after, before)
	n.budget.update(func() {
		if t := n.trimmed[last.Name]; t != nil && t.record == last && (after == nil || t.whole) {
			delete(n.trimmed, last.Name)
		}
	})
}

// noteSelector must be called before anything applies the selector.
func (n *namespaceLabels) noteSelector(selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	keys := slices.Collect(maps.Keys(selector.MatchLabels))
	for _, expression := range selector.MatchExpressions {
		keys = append(keys, expression.Key)
	}
	n.budget.update(func() {
		before := len(n.selected)
		for _, key := range keys {
			n.selected[key] = true
		}
		if len(n.selected) > before {
			for name := range n.trimmed {
				n.announce(name)
			}
		}
	})
}

func (n *namespaceLabels) announce(name string) {
	if n.changed != nil {
		n.budget.afterUpdate(func() { n.changed(name) })
	}
}

func (n *namespaceLabels) outdated() map[string]*trimmedLabels {
	n.budget.mu.RLock()
	defer n.budget.mu.RUnlock()
	outdated := maps.Clone(n.trimmed)
	maps.DeleteFunc(outdated, func(_ string, t *trimmedLabels) bool { return !n.isOutdated(t) })
	return outdated
}

// reread reads the namespaces whose labels were trimmed before the newest selector arrived.
func (n *namespaceLabels) reread(ctx context.Context) {
	for name, t := range n.outdated() {
		namespace, err := readByName[metav1.PartialObjectMetadata](ctx, n.client.Get().AbsPath("/api/v1/namespaces"), name)
		if err != nil {
			klog.FromContext(ctx).Info("Cannot read the labels of a namespace, so domains with a namespaceSelector refuse its links for now", "namespace", name, "err", err)
			sleep(ctx, retryInterval)
			return
		}
		n.budget.update(func() {
			switch {
			case n.trimmed[name] != t: // The watch has brought a newer version.
			case namespace == nil:
				delete(n.trimmed, name)
			default:
				t.labels, t.selected = n.trim(namespace.Labels), len(n.selected)
				n.announce(name)
			}
		})
	}
}
