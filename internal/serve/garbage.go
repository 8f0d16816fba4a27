package serve

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// garbageBytes is about how much garbage is left to gather between collections.
const garbageBytes = 40 << 20

// PaceCollections runs until ctx ends, unless GOGC is set. Go waits for as much garbage as is live, which
// doubles the memory of a large index, and has a small one collected so often that visitors notice.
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

func gcPercent(live uint64) int { return int(min(max(100*garbageBytes/(live+1), 30), 400)) }
