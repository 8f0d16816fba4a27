package watch

import (
	"reflect"
	"runtime/metrics"
	"slices"
	"time"
)

// SizeOf estimates the heap that a value and all that it points to take. It must have no cycles. Memory
// that it shares with other values is counted too, and a substring counts only for its own length.
func SizeOf[T any](value *T) int { return heapBehind(reflect.ValueOf(value)) }

// heapBehind returns the size of what v points to, without v itself.
func heapBehind(v reflect.Value) (bytes int) {
	switch v.Kind() {
	case reflect.String:
		return Allocated(v.Len())
	case reflect.Pointer:
		if !v.IsNil() && v.Type() != locationType {
			return Allocated(int(v.Type().Elem().Size())) + heapBehind(v.Elem())
		}
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields also builds a description of each field, and this runs for every link.
			bytes += heapBehind(v.Field(i))
		}
	case reflect.Slice:
		bytes = Allocated(v.Cap() * int(v.Type().Elem().Size()))
		for i := range v.Len() {
			bytes += heapBehind(v.Index(i))
		}
	case reflect.Map:
		if v.Len() > 0 {
			// A map has at least eight slots, and is on average about two thirds full.
			bytes = max(8, v.Len()*3/2) * int(v.Type().Key().Size()+v.Type().Elem().Size()+1)
		}
		for entries := v.MapRange(); entries.Next(); {
			bytes += heapBehind(entries.Key()) + heapBehind(entries.Value())
		}
	default:
	}
	return bytes
}

// locationType is left out of every size, because all times share a few time zones.
var locationType = reflect.TypeFor[*time.Location]()

// Allocated returns the heap that an allocation of n bytes takes, once Go has rounded it up.
func Allocated(n int) int {
	const pageBytes = 8 << 10
	if i, _ := slices.BinarySearch(sizeClasses, n); i < len(sizeClasses) {
		return sizeClasses[i]
	}
	return (n + pageBytes - 1) / pageBytes * pageBytes
}

// sizeClasses are the sizes in which Go allocates small objects, from 0 up. In the runtime's histogram,
// each bucket starts one byte after such a size, and the last bucket has no end.
var sizeClasses = func() (sizes []int) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs-by-size:bytes"}}
	metrics.Read(sample)
	buckets := sample[0].Value.Float64Histogram().Buckets
	for _, start := range buckets[:len(buckets)-1] {
		sizes = append(sizes, int(start)-1)
	}
	return sizes
}()
