package stats

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Journal entries and timelines are stored in this format, which must stay readable in every later version.
// A number is an unsigned varint, and a text is its length followed by its bytes.
//
//	blob     = version, number of values, each value as a text, body
//	counts   = number of counts, and for each: dimension, position among the values, clicks, head start
//	timeline = a blob whose body has, for each bucket: span, start, counts
//	entry    = a blob whose body has, for each record: the code's key as a text, the time of its last click, counts
const formatVersion = 1

var errUnreadable = errors.New("its clicks are damaged, or were written by a later version of shortlink: upgrade, or erase the namespace's counts")

// encoder writes blobs, and reuses its memory from one to the next. Its zero value is ready to use.
type encoder struct {
	positions    map[string]int64
	values, body []byte
	// mostValues is the most that positions has held.
	mostValues int
}

func appendNumber(out []byte, n int64) []byte { return binary.AppendUvarint(out, uint64(n)) }

func appendText(out []byte, text string) []byte {
	return append(appendNumber(out, int64(len(text))), text...)
}

func (e *encoder) counts(all counts) {
	if e.positions == nil {
		e.positions = map[string]int64{}
	}
	body := appendNumber(e.body, int64(len(all)))
	for i := range all {
		c := &all[i]
		position, known := e.positions[c.value]
		if !known {
			position = int64(len(e.positions))
			e.positions[c.value], e.values = position, appendText(e.values, c.value)
		}
		body = appendNumber(appendNumber(appendNumber(append(body, byte(c.dimension)), position), c.clicks), c.headStart)
	}
	e.body = body
}

func (e *encoder) record(r record) {
	e.body = appendNumber(appendText(e.body, r.key), r.time)
	e.counts(r.counts)
}

// appendTimeline appends a timeline's blob to out.
func (e *encoder) appendTimeline(out []byte, t timeline) []byte {
	for _, b := range t {
		e.body = appendNumber(appendNumber(e.body, b.span), b.start)
		e.counts(b.counts)
	}
	return e.finish(out)
}

// finish appends the blob to out, and starts a new one.
func (e *encoder) finish(out []byte) []byte {
	out = slices.Grow(out, 1+binary.MaxVarintLen64+len(e.values)+len(e.body))
	out = append(append(appendNumber(append(out, formatVersion), int64(len(e.positions))), e.values...), e.body...)
	// Clearing a map takes time by its capacity, so one large blob would slow all the later ones.
	if e.mostValues = max(e.mostValues, len(e.positions)); e.mostValues > 4*MaxValues+8*len(e.positions) {
		e.positions, e.mostValues = nil, 0
	}
	clear(e.positions)
	e.values, e.body = e.values[:0], e.body[:0]
	return out
}

// decoder reads a blob. The strings that it returns point into the blob. After an error it returns zero
// values, so callers check err once, at the end.
type decoder struct {
	values []string
	rest   string
	err    error
}

// open starts on a blob. An empty string counts as a blob with an empty body.
func (d *decoder) open(blob string) {
	d.values, d.rest, d.err = d.values[:0], blob, nil
	if blob == "" {
		return
	}
	if d.number() != formatVersion {
		d.fail()
	}
	for range d.length() {
		d.values = append(d.values, d.text())
	}
}

func (d *decoder) fail() { d.rest, d.err = "", errUnreadable }

func (d *decoder) number() int64 {
	var n int64
	for i := 0; i < len(d.rest) && i < 9; i++ {
		b := d.rest[i]
		if n |= int64(b&0x7f) << (7 * i); b < 0x80 {
			d.rest = d.rest[i+1:]
			return n
		}
	}
	d.fail()
	return 0
}

// length reads how many things follow. Each takes at least a byte, so a damaged length cannot exhaust memory.
func (d *decoder) length() int {
	n := d.number()
	if n > int64(len(d.rest)) {
		d.fail()
		return 0
	}
	return int(n)
}

func (d *decoder) text() string {
	n := d.length()
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}

func (d *decoder) counts(a *arena) counts {
	n := d.length()
	all := a.allocate(n)
	for range n {
		dimension, position := d.number(), d.number()
		if dimension >= int64(len(dimensions)) || position >= int64(len(d.values)) {
			d.fail()
			return nil
		}
		all = append(all, count{dimension: dimensionID(dimension), value: d.values[position], clicks: d.number(), headStart: d.number()})
	}
	return all
}

func (d *decoder) record(a *arena) record {
	return record{key: d.text(), time: d.number(), counts: d.counts(a)}
}

// skipRecord returns the key of the next record, and does not decode its counts.
func (d *decoder) skipRecord() (key string) {
	key = d.text()
	d.number()
	const numbersPerCount = 4
	for range numbersPerCount * d.length() {
		d.number()
	}
	return key
}

func (d *decoder) bucket(a *arena) bucket {
	return bucket{span: d.number(), start: d.number(), counts: d.counts(a)}
}

// addTimeline adds the buckets of a blob to t.
func (d *decoder) addTimeline(t timeline, blob string, a *arena) (timeline, error) {
	for d.open(blob); d.rest != ""; {
		t = a.insert(t, d.bucket(a))
	}
	return t, d.err
}
