package target

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// A visitor's query can have 16,000 parameters, and a link can have thousands to compare them with.
// The types in this file do that in one pass over the query, with no allocation for a parameter. A Go
// map would take several times as long as all the rest of such a request.

// Fingerprint is a 64-bit hash of a decoded parameter name, or of a name and its value. Two different
// parameters are taken for the same if their fingerprints collide. That is very unlikely, and gains a
// visitor nothing that sending the real parameter would not.
//
// The hash is seeded at random, so that nobody can choose names that crowd one part of a ParamTable.
// A fingerprint therefore means nothing to another process, and must never be stored.
type Fingerprint uint64

var hashSeed, hashMultiplier = Fingerprint(rand.Uint64()), Fingerprint(rand.Uint64() | 1)

// endOfName is hashed between a name and its value. No byte equals it.
const endOfName = 256

func (f Fingerprint) with(symbol Fingerprint) Fingerprint { return (f ^ symbol) * hashMultiplier }

func (f Fingerprint) withText(text string) Fingerprint {
	for i := range len(text) {
		f = f.with(Fingerprint(text[i]))
	}
	return f
}

// NameFingerprint returns the fingerprint of a decoded name.
func NameFingerprint(name string) Fingerprint { return hashSeed.withText(name) }

// PairFingerprint returns the fingerprint of a decoded name and its value.
func PairFingerprint(name, value string) Fingerprint {
	return NameFingerprint(name).with(endOfName).withText(value)
}

// Param is one parameter of a query.
type Param struct {
	// Raw is the text between two ampersands, as it was sent. It may be empty.
	Raw string
	// Name and Pair are the fingerprints of its name, and of its name and value. A parameter without an
	// equals sign has an empty value.
	Name, Pair Fingerprint
}

// Params yields the parameters of a raw query. It decodes them as browsers encode a form.
func Params(query string) iter.Seq[Param] {
	return func(yield func(Param) bool) {
		for start := 0; start <= len(query); {
			name, end := hashUntil(hashSeed, query, start, '=')
			pair := name.with(endOfName)
			if end < len(query) && query[end] == '=' {
				pair, end = hashUntil(pair, query, end+1, '&')
			}
			if !yield(Param{Raw: query[start:end], Name: name, Pair: pair}) {
				return
			}
			start = end + 1
		}
	}
}

// hashUntil decodes query from position i up to the next stop byte or ampersand, and adds that text to a
// fingerprint. It also returns the position at which it stopped.
func hashUntil(f Fingerprint, query string, i int, stop byte) (Fingerprint, int) {
	for ; i < len(query); i++ {
		c := query[i]
		switch c {
		case stop, '&':
			return f, i
		case '+':
			c = ' '
		case '%':
			if decoded, ok := decodeEscape(query, i); ok {
				c, i = decoded, i+2
			}
		}
		f = f.with(Fingerprint(c))
	}
	return f, i
}

// ParamTable maps fingerprints to sets of bits. It is a hash table with linear probing.
type ParamTable struct {
	// The number of slots is a power of two, and a fingerprint's highest bits pick its first slot.
	slots []paramSlot
	shift int
}

// paramSlot is empty while it has no bits.
type paramSlot struct {
	key  Fingerprint
	bits uint64
}

// NewParamTable returns a table with room for a number of fingerprints. No more may be added.
func NewParamTable(capacity int) ParamTable {
	indexBits := bits.Len(uint(2 * capacity)) // At least half of the slots stay empty, which keeps searches short.
	return ParamTable{slots: make([]paramSlot, 1<<indexBits), shift: 64 - indexBits}
}

// Add sets bits for a fingerprint, besides those that it has.
func (t ParamTable) Add(key Fingerprint, bits uint64) {
	slot := t.slot(key)
	slot.key, slot.bits = key, slot.bits|bits
}

// Get returns a fingerprint's bits, or 0 if it was never added.
func (t ParamTable) Get(key Fingerprint) uint64 { return t.slot(key).bits }

// slot returns the slot that holds a key, or else the empty one where it belongs.
func (t ParamTable) slot(key Fingerprint) *paramSlot {
	for i := int(key >> t.shift); ; i++ {
		if slot := &t.slots[i&(len(t.slots)-1)]; slot.bits == 0 || slot.key == key {
			return slot
		}
	}
}
