package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// garbageBytes is roughly how much garbage may build up between two collections.
const garbageBytes = 40 << 20

// PaceCollections adjusts Go's garbage collector once a second, until ctx ends, so that it runs after a
// fixed amount of garbage. By default Go lets the heap grow to twice its live size. That doubles the
// memory of a large index, and collects a small one so often that redirects are delayed. PaceCollections
// does nothing if GOGC is set.
func PaceCollections(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for last := 0; ; {
		metrics.Read(live)
		if percent := gcPercent(live[0].Value.Uint64()); percent != last {
			debug.SetGCPercent(percent)
			last = percent
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// gcPercent returns the GOGC value that allows garbageBytes of garbage on top of live bytes, kept between
// 30 and 400.
func gcPercent(live uint64) int { return int(min(max(100*garbageBytes/(live+1), 30), 400)) }
