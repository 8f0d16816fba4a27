package stats

import (
	"encoding/hex"
	"reflect"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/shortlink-operator/shortlink/internal/testkit"
)

// These blobs are in users' databases, so they must be read like this for ever.
const (
	storedTimeline = "0102" + "06706572736f6e" + "024445" + "0000" + "01" + "00000700" + "ac02" + "d804" + "02" + "0000c80100" + "04010302"
	storedEntry    = "0101" + "03626f74" + "0477696b69" + "e807" + "01" + "00000200"
)

func fromHex(t *testing.T, text string) string {
	t.Helper()
	blob, err := hex.DecodeString(text)
	if err != nil {
		t.Fatal(err)
	}
	return string(blob)
}

func TestTheStoredFormatDoesNotChange(t *testing.T) {
	var d decoder
	wantTimeline := timeline{
		{counts: counts{{dimension: kindID, value: "person", clicks: 7}}},
		{span: 300, start: 600, counts: counts{{dimension: kindID, value: "person", clicks: 200}, {dimension: idOf(ByCountry), value: "DE", clicks: 3, headStart: 2}}},
	}
	if got, err := d.addTimeline(nil, fromHex(t, storedTimeline), &arena{}); err != nil || !reflect.DeepEqual(got, wantTimeline) {
		t.Errorf("read the timeline as %+v, %v", got, err)
	}
	if got := hex.EncodeToString(new(encoder).appendTimeline(nil, wantTimeline)); got != storedTimeline {
		t.Errorf("wrote the timeline as %s", got)
	}

	row := Row{Code: &Code{Key: "wiki"}, Time: time.Unix(1000, 0), Dimension: ByKind, Value: string(Bot), Clicks: 1}
	if got := hex.EncodeToString(entriesOf(Batch{Rows: []Row{row, row}})[0].clicks); got != storedEntry {
		t.Errorf("wrote the entry as %s", got)
	}
	if want := [...]Dimension{"kind", "referrer", "browser", "platform", "country", "target", "unknown code"}; !reflect.DeepEqual(dimensions[:len(want)], want[:]) {
		t.Errorf("the dimensions are numbered as %q", dimensions)
	}
}

func TestADamagedBlobIsRefusedOrReadWithoutAPanic(t *testing.T) {
	intact := fromHex(t, storedTimeline)
	var d decoder
	for _, blob := range []string{"\x02" + intact[1:], intact[:len(intact)-1], intact + "\xff"} {
		if _, err := d.addTimeline(nil, blob, &arena{}); err == nil {
			t.Errorf("%x was accepted", blob)
		}
	}
	testkit.Check(t, func(t *rapid.T) {
		blob := []byte(intact)
		for range 3 {
			blob[rapid.IntRange(0, len(blob)-1).Draw(t, "position")] = rapid.Byte().Draw(t, "byte")
		}
		var memory arena
		if read, err := d.addTimeline(nil, string(blob), &memory); err == nil {
			memory.age(read, time.Unix(1<<31, 0))
		}
	})
}

// Space-Saving promises a place to every value that has more than its share of the clicks.
func TestFrequentValuesSurviveAnyOrderOfArrival(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		var memory arena
		var kept counts
		truth, total := map[string]int64{}, int64(0)
		for range rapid.IntRange(1, 40).Draw(t, "flushes") {
			var flush []count
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 500), 1, 80).Draw(t, "values") {
				flush = append(flush, count{dimension: idOf(ByReferrer), value: strconv.Itoa(n), clicks: 1})
				truth[strconv.Itoa(n)]++
				total++
			}
			kept = memory.add(kept, normalize(flush))
		}
		if len(kept) != min(len(truth), MaxValues) {
			t.Fatalf("%d of %d values are kept", len(kept), len(truth))
		}
		for _, c := range kept {
			if c.clicks > truth[c.value] || c.weight() < truth[c.value] {
				t.Fatalf("%+v has had %d clicks", c, truth[c.value])
			}
			delete(truth, c.value)
		}
		for value, clicks := range truth {
			if clicks > total/MaxValues {
				t.Fatalf("%q was dropped with %d of %d clicks", value, clicks, total)
			}
		}
	})
}

func TestAFoldPausesAsLongAsReportsStayFresh(t *testing.T) {
	for took, want := range map[time.Duration]time.Duration{
		10 * time.Millisecond: 190 * time.Millisecond, 5 * time.Second: 35 * time.Second, time.Minute: time.Minute,
	} {
		if got := pauseAfter(took, 10*time.Second); got != want {
			t.Errorf("after %s it pauses for %s, want %s", took, got, want)
		}
	}
}
