package stats

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"k8s.io/utils/clock"

	"github.com/shortlink-operator/shortlink/internal/pace"
)

const (
	// One transaction ends at either of these limits. A code can have thousands of records after an outage.
	codesPerStep   = 256
	recordsPerStep = 4096
	// maxRecentBytes is the size above which a code's recent buckets are due to move to its history.
	// PostgreSQL stores a smaller row without compressing it.
	maxRecentBytes = 1500
)

// pendingCode is a code that has records in a round.
type pendingCode struct {
	Code
	records     *pendingRecord
	recordCount int
	// position is that of the round once this code is done.
	position position
}

// pendingRecord is a record that has not been decoded yet. It is an element of a list.
type pendingRecord struct {
	// entry has the values that the record refers to, and text starts with the record.
	entry *decoder
	text  string
	next  *pendingRecord
}

// codeChange is what a fold writes to the row of a code. The totals are added to the stored ones.
type codeChange struct {
	*Code
	total  storedTotal
	due    int64
	recent []byte
}

// addToCodes writes codeChanges. A dialect fills in the source of the rows, and the names of its functions for
// the greater and the lesser of two numbers.
const addToCodes = `
INSERT INTO shortlink_codes AS stored (domain, namespace, code, people, automated, last_click, last_automated, due, recent) %[1]s
ON CONFLICT (domain, namespace, code) DO UPDATE SET
	people = stored.people + excluded.people, automated = stored.automated + excluded.automated,
	last_click = %[2]s(stored.last_click, excluded.last_click), last_automated = %[2]s(stored.last_automated, excluded.last_automated),
	due = %[3]s(stored.due, excluded.due), recent = excluded.recent`

// folding is the work of one process on the journal. It reuses its memory from code to code.
type folding struct {
	database *database
	clock    clock.PassiveClock
	pacer    pace.Pacer

	codes    []pendingCode
	places   map[string]int // in codes, by key
	arena    arena
	decoder  decoder
	encoder  encoder
	timeline timeline
	changes  []codeChange
	blobs    []byte
}

// fold folds what is in the journal now.
func (d *database) fold(ctx context.Context, holder string, clock clock.PassiveClock) error {
	rounds, err := d.planRounds(ctx)
	if err != nil {
		return err
	}
	f := &folding{database: d, clock: clock, places: map[string]int{}}
	for len(rounds) > 0 {
		r, resumed, err := d.beginRound(ctx, holder, rounds[0], clock.Now())
		if err != nil {
			return err
		}
		if err := f.foldRound(ctx, &r); err != nil {
			return err
		}
		if !resumed {
			rounds = rounds[1:]
		}
	}
	return nil
}

func (f *folding) foldRound(ctx context.Context, r *round) error {
	// Codes wait here until they fill a step, so that small namespaces share a transaction.
	var waiting []pendingCode
	for entries := r.entries; len(entries) > 0; {
		s := entries[0].scope
		n := slices.IndexFunc(entries, func(e markedEntry) bool { return e.scope != s })
		if n < 0 {
			n = len(entries)
		}
		codes, err := f.pendingCodes(entries[:n])
		if err != nil {
			return err
		}
		entries, waiting = entries[n:], append(waiting, r.from.notDone(s, codes)...)
		done := 0
		for done < len(waiting) {
			step, full := firstStep(waiting[done:])
			if !full && len(entries) > 0 {
				break
			}
			err := f.database.advance(ctx, r, step[len(step)-1].position, f.clock.Now(), func(tx *sql.Tx) error { return f.step(ctx, tx, step) })
			if err != nil {
				return err
			}
			done += len(step)
		}
		waiting = slices.Delete(waiting, 0, done)
	}
	return f.database.endRound(ctx, r, f.clock.Now())
}

// firstStep returns the first codes that one transaction can take, and whether they reach one of its limits.
func firstStep(codes []pendingCode) (step []pendingCode, full bool) {
	records := 0
	for i := range codes {
		if records += codes[i].recordCount; records >= recordsPerStep || i+1 == codesPerStep {
			return codes[:i+1], true
		}
	}
	return codes, false
}

// notDone returns those of a scope's codes that come after the position.
func (p position) notDone(s scope, codes []pendingCode) []pendingCode {
	switch order := s.compare(p.scope); {
	case order < 0:
		return nil
	case order == 0:
		return codes[min(p.codesDone, len(codes)):]
	}
	return codes
}

// pendingCodes returns the codes in the entries of one scope, in the order in which they first appear. The
// result is valid until the next call.
func (f *folding) pendingCodes(entries []markedEntry) ([]pendingCode, error) {
	codes, places := f.codes[:0], f.places
	for _, e := range entries {
		entry := &decoder{}
		for entry.open(e.clicks); entry.rest != ""; {
			text := entry.rest
			key := entry.skipRecord()
			place, known := places[key]
			if !known {
				place = len(codes)
				places[key] = place
				codes = append(codes, pendingCode{Code: Code{e.domain, e.namespace, key}, position: position{e.scope, place + 1}})
			}
			codes[place].records = &pendingRecord{entry: entry, text: text, next: codes[place].records}
			codes[place].recordCount++
			f.pacer.Step()
		}
		if entry.err != nil {
			return nil, fmt.Errorf("the journal of namespace %q in domain %q: %w", e.namespace, e.domain, entry.err)
		}
	}
	// This takes time by the number of codes. Clearing the map would take it by the largest scope so far.
	for i := range codes {
		delete(places, codes[i].Key)
	}
	f.codes = codes
	return codes, nil
}

// step adds the pending records of some codes to their rows.
func (f *folding) step(ctx context.Context, tx *sql.Tx, codes []pendingCode) error {
	f.changes, f.blobs = f.changes[:0], f.blobs[:0]
	err := f.database.dialect.readRecent(ctx, tx, codes, func(code *pendingCode, recent string) error {
		return code.explain(f.addChange(code, recent))
	})
	if err != nil {
		return err
	}
	return f.database.dialect.writeCodes(ctx, tx, f.changes, &f.pacer)
}

// addChange works out the change to a code whose row has the given recent buckets.
func (f *folding) addChange(code *pendingCode, recent string) (err error) {
	f.arena.reset()
	if f.timeline, err = f.decoder.addTimeline(f.timeline[:0], recent, &f.arena); err != nil {
		return err
	}
	change := codeChange{Code: &code.Code}
	for pending := code.records; pending != nil; pending = pending.next {
		entry := decoder{values: pending.entry.values, rest: pending.text}
		r := entry.record(&f.arena)
		if entry.err != nil {
			return entry.err
		}
		change.total.add(r)
		f.timeline = f.arena.insert(f.timeline, bucketAt(windows[TwoHours], r.time, r.counts))
		f.pacer.Step()
	}
	start := len(f.blobs)
	f.blobs = f.encoder.appendTimeline(f.blobs, f.timeline)
	change.recent, change.due = f.blobs[start:], f.timeline.due()
	if len(change.recent) > maxRecentBytes && len(f.timeline) > 1 {
		change.due = 0
	}
	f.changes = append(f.changes, change)
	return nil
}
