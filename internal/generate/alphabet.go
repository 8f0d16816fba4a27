package generate

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// Alphabet is the digits in which numbers are written as codes, lowest first. They are distinct ASCII
// characters, and their count is the radix.
type Alphabet string

// The default alphabets.
const (
	Base62      Alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	Base36      Alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"
	Unambiguous Alphabet = "abcdefghkmnpqrstuvwxyz23456789"
)

// AlphabetOf returns the alphabet that a domain's codes are written in.
func AlphabetOf(codes v1.CodeGeneration, matching v1.CodeMatching) Alphabet {
	switch {
	case codes.Alphabet != "":
		return Alphabet(codes.Alphabet)
	case codes.Strategy == v1.StrategyRandom:
		return Unambiguous
	case matching == v1.MatchIgnoreCase:
		return Base36
	}
	return Base62
}

// Encode writes n, which must not be negative, in the alphabet's radix.
func (a Alphabet) Encode(n int64) string { return a.spell(a.digits(n, 1)) }

// Decode is the inverse of Encode.
func (a Alphabet) Decode(code string) (int64, error) {
	if code == "" {
		return 0, fmt.Errorf("an empty code is no number in the alphabet %q", a)
	}
	var n int64
	radix := int64(len(a))
	for _, c := range code {
		digit := int64(strings.IndexRune(string(a), c))
		if digit < 0 {
			return 0, fmt.Errorf("code %q holds %q, which is not in the alphabet %q", code, c, a)
		}
		if n > (math.MaxInt64-digit)/radix {
			return 0, fmt.Errorf("code %q is a number of more than 63 bits", code)
		}
		n = n*radix + digit
	}
	return n, nil
}

// Shuffle writes n with at least length digits, and then scrambles them with a permutation that depends on
// key and domain. length may be at most 32.
//
// The permutation is a Feistel network on the digits. Each round derives offsets from one half of the
// digits and adds them to the other half. A round can be undone by subtracting the same offsets, so two
// numbers never get the same code, whatever the radix.
func (a Alphabet) Shuffle(n int64, length int, key []byte, domain string) string {
	const rounds = 10
	digits := a.digits(n, length)
	changed, source := digits[:len(digits)/2], digits[len(digits)/2:]
	mac := hmac.New(sha256.New, key)
	for round := range rounds {
		mac.Reset()
		mac.Write(fmt.Appendf(nil, "%s/%d/%d/%v", domain, len(digits), round, source))
		noise := mac.Sum(nil)
		for i := range changed {
			offset := binary.BigEndian.Uint16(noise[2*i%len(noise):])
			changed[i] = (changed[i] + int(offset)) % len(a)
		}
		changed, source = source, changed
	}
	return a.spell(digits)
}

// Random returns length characters from the system's secure source.
func (a Alphabet) Random(length int) (string, error) {
	digits := make([]int, length)
	for i := range digits {
		digit, err := rand.Int(rand.Reader, big.NewInt(int64(len(a))))
		if err != nil {
			return "", fmt.Errorf("drawing a random code: %w", err)
		}
		digits[i] = int(digit.Int64())
	}
	return a.spell(digits), nil
}

// digits returns n's digits, most significant first, padded to length.
func (a Alphabet) digits(n int64, length int) []int {
	var digits []int
	for radix := int64(len(a)); n > 0 || len(digits) < length; n /= radix {
		digits = append(digits, int(n%radix))
	}
	slices.Reverse(digits)
	return digits
}

func (a Alphabet) spell(digits []int) string {
	code := make([]byte, len(digits))
	for i, digit := range digits {
		code[i] = a[digit]
	}
	return string(code)
}
