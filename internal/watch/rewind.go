package watch

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"strconv"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

// A rewind is a loss of changes that an informer has already seen, as when etcd is restored from a
// snapshot. The API server does not report one: a watch from a revision that is now in the future stays
// open and silent. There are two proofs of a rewind, and neither can come from a server that merely lags.
//
//   - A consistent read returns an older revision than the informer has seen.
//   - A list has an object whose revision is no newer than the informer's, yet the informer was never sent
//     it. This shows a rewind even after etcd's revision has caught up, or was raised by the restore.
//
// If etcd has caught up and lost nothing but new objects, the rewind looks just like their deletion. A
// list then corrects the cache all the same.

const (
	// checkInterval is the time between two comparisons of an informer's revision with the cluster's.
	checkInterval = 30 * time.Second
	// checkTimeout limits one such comparison.
	checkTimeout = 20 * time.Second
	// maxGap is how soon after its end a watch may be resumed. In a longer gap etcd may have been restored
	// and have caught up again.
	maxGap = 5 * time.Second
)

// revisionOf returns a resourceVersion as a number, or 0 if it is none.
func revisionOf(version string) uint64 {
	revision, _ := strconv.ParseUint(version, 10, 64)
	return revision
}

// currentRevision asks for the cluster's revision, by a consistent list of a name that no object can have.
// The API server answers that by looking up a single key, and it needs no right beyond list.
func (r resource) currentRevision(ctx context.Context) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	body, err := open(ctx, r.request(metav1.ListOptions{FieldSelector: "metadata.name=-"}).NamespaceIfScoped(metav1.NamespaceDefault, r.namespaced))
	if err != nil {
		return 0, err
	}
	defer body.Close()
	page, err := r.decodeList(json.NewDecoder(body), func(object) bool { return true })
	return revisionOf(page.ResourceVersion), err
}

// delivered records which version of each object an informer has been sent, in about 20 bytes an object.
type delivered struct {
	// revision is that of the last event. It may be read while events are recorded.
	revision atomic.Uint64
	objects  fingerprints
}

// fingerprints is keyed by a hash of each object's namespace and name.
type fingerprints map[uint64]fingerprint

// fingerprint identifies one write of an object. Its revision is not enough for that, because a restored
// etcd issues the lost revisions again.
type fingerprint struct{ revision, write uint32 }

var hashSeed = maphash.MakeSeed()

func keyOf(o object) uint64 {
	return maphash.Comparable(hashSeed, [2]string{o.GetNamespace(), o.GetName()})
}

// fingerprintOf hashes the metadata in which the API server notes who wrote which fields, and when. The
// rest of the object is left out, since it can change without a write when a CRD gains a default.
func fingerprintOf(o object) fingerprint {
	var hash maphash.Hash
	hash.SetSeed(hashSeed)
	maphash.WriteComparable(&hash, o.GetUID())
	maphash.WriteComparable(&hash, o.GetGeneration())
	for _, entry := range o.GetManagedFields() {
		if entry.Time != nil {
			maphash.WriteComparable(&hash, entry.Time.Unix())
		}
		maphash.WriteComparable(&hash, entry.FieldsV1.Size())
	}
	return fingerprint{revision: uint32(revisionOf(o.GetResourceVersion())), write: uint32(hash.Sum64())}
}

// record is what delivered keeps of one event. It is taken before the event is sent, since the informer's
// transform may change the object.
type record struct {
	kind          apiwatch.EventType
	key, revision uint64
	fingerprint   fingerprint
}

func recordOf(e event) record {
	return record{e.kind, keyOf(e.object), revisionOf(e.object.GetResourceVersion()), fingerprintOf(e.object)}
}

func (f fingerprints) apply(r record) {
	if r.kind == apiwatch.Deleted {
		delete(f, r.key)
	} else if r.kind != apiwatch.Bookmark {
		f[r.key] = r.fingerprint
	}
}

// contradicts reports whether an event of a list proves a rewind. reused is true if the informer holds
// another state of the object under the very same resourceVersion.
func (d *delivered) contradicts(r record) (rewound, reused bool) {
	seen := d.revision.Load()
	if r.kind != apiwatch.Added || r.revision == 0 || r.revision > seen {
		return false, false
	}
	held := d.objects[r.key]
	return held != r.fingerprint, held != r.fingerprint && held.revision == r.fingerprint.revision
}

// isAhead reports whether the revision that an informer has seen is later than the current one.
func isAhead(seen, current uint64) bool { return current != 0 && current < seen }
