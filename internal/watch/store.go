package watch

import (
	"cmp"
	"errors"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
)

// handlerLag is the longest that an informer's handlers are expected to take over a complete list.
const handlerLag = 10 * time.Second

// keepFunc turns an object into what its informer stores. isNew is false if that is in memory already.
type keepFunc[Object, Record any] func(*Object) (record *Record, isNew bool)

// manage makes an informer store what keep returns, and counts that in the budget.
func manage[Object, Record any](b *budget, informer cache.SharedInformer, size func(*Record) int, keep keepFunc[Object, Record]) error {
	count := &storeCount{budget: b}
	sizeOrZero := func(record *Record) int {
		if record == nil {
			return 0
		}
		return size(record)
	}
	_, err := informer.AddEventHandler(Handler(func(before, after *Record) {
		if before == after {
			count.store(0, 0)
		} else {
			count.store(sizeOrZero(before), sizeOrZero(after))
		}
	}))
	return errors.Join(err, informer.SetTransform(func(received any) (any, error) {
		// An informer passes the objects of a list through its transform twice.
		object, ok := received.(*Object)
		if !ok || isKept(received) {
			return received, nil
		}
		record, isNew := keep(object)
		if isNew {
			count.arrive(size(record))
		}
		return record, nil
	}))
}

func isKept(object any) bool {
	typed, ok := object.(runtime.Object)
	return ok && typed.GetObjectKind().GroupVersionKind().Kind == kept.Kind
}

// storeCount counts the records of one informer. They take memory from the moment they arrive, but a
// handler hears of them only once their list is complete, and never if it fails.
type storeCount struct {
	budget *budget
	// arriving is the bytes that are counted and that the handler has not seen yet.
	arriving int
	// expiry runs from a call of the handler, while bytes are still arriving.
	expiry *time.Timer
}

func (c *storeCount) arrive(bytes int) {
	c.budget.update(func() {
		c.arriving += bytes
		c.budget.total += bytes
	})
}

// store notes that the informer has replaced a record of one size with a record of another.
func (c *storeCount) store(before, after int) {
	c.budget.update(func() {
		arrived := min(c.arriving, cmp.Or(after, before)) // A delete event brings a last copy of its object.
		c.arriving -= arrived
		c.budget.total += after - arrived - before
		if c.arriving > 0 && c.expiry == nil {
			c.expiry = time.AfterFunc(handlerLag, c.expire)
		}
	})
}

// expire stops counting what never reached the store: the objects of failed lists.
func (c *storeCount) expire() {
	c.budget.update(func() {
		c.budget.total -= c.arriving
		c.arriving, c.expiry = 0, nil
	})
}

// reusing returns the stored record of an object if that has the same resourceVersion. Otherwise a relist,
// as follows every restart of the API server, would hold every object in memory twice for a while.
func reusing[Object, Record any](store cache.Store, record func(*Object) *Record) keepFunc[Object, Record] {
	return func(object *Object) (*Record, bool) {
		if stored := storedAtVersion[Record](store, object); stored != nil {
			return stored, false
		}
		return record(object), true
	}
}

// storedAtVersion returns the record of an object, or nil unless it has the object's resourceVersion.
func storedAtVersion[Record, Object any](store cache.Store, object *Object) *Record {
	if stored, found, _ := store.Get(object); found && versionOf(stored) == versionOf(object) {
		return stored.(*Record)
	}
	return nil
}

// Stored returns the record that a store has under a key, or nil.
func Stored[Record any](store cache.Store, key string) *Record {
	object, _, _ := store.GetByKey(key) // A store in memory never fails.
	record, _ := object.(*Record)
	return record
}

func versionOf(object any) string {
	accessor, _ := meta.Accessor(object) // cannot fail, since a store reads the object's key this way
	return accessor.GetResourceVersion()
}

// Intern returns one shared copy of a string, to save memory on values that many objects repeat.
func Intern[T ~string](s T) T { return unique.Make(s).Value() }
