package index

import (
	"reflect"

	"github.com/shortlink-operator/shortlink/internal/watch"
)

// These are the average costs of a record's entries in the maps of its informer and of the index.
const (
	linkEntryBytes       = 50
	claimEntryBytes      = 110
	retirementEntryBytes = 120
	listingEntryBytes    = 150
)

// measure sets l.bytes. It is the last step in making a record.
func (l *Link) measure() {
	bytes := watch.SizeOf(l) + linkEntryBytes + len(l.ID.Namespace) + len(l.ID.Name)
	for _, c := range l.keysOf(l.retired) {
		bytes += retirementEntryBytes + watch.Allocated(len(c.key))
	}
	if l.isListable() {
		text := newListing(l)
		bytes += listingEntryBytes + watch.Allocated(len(text.codes)) + watch.Allocated(len(text.description)) + watch.Allocated(len(text.target))
	}
	l.bytes = int32(bytes)
}

func (l *Link) isLarge() bool { return l.bytes > watch.LargeBytes }

// bytes estimates the memory that a claim takes while it is in the index. It runs without the index's
// lock, so it must not read the fields that attach sets.
func (c *Claim) bytes() int {
	bytes := watch.Allocated(int(reflect.TypeFor[Claim]().Size())) + watch.SizeOf(c.transfer) + claimEntryBytes
	for _, text := range []string{c.code, c.id.Key, c.linkName, c.name, c.version} {
		bytes += watch.Allocated(len(text))
	}
	return bytes
}
