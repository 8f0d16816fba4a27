// Package generate proposes codes for links that declare none. Each is only a candidate: the link gets the
// code if the controller can create its claim.
package generate

import (
	"context"
	"errors"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// ErrNoStrategy means that the domain generates no codes.
var ErrNoStrategy = errors.New("the domain generates no codes")

// Source provides the numbers and the key that the Sequential and Shuffled strategies need.
type Source interface {
	// Number returns a number that has not been returned for domain before.
	Number(ctx context.Context, domain string) (int64, error)
	// Key returns the secret that selects the Shuffled permutation.
	Key(ctx context.Context) ([]byte, error)
}

// Candidate is a proposed code. Number is the counter value that it was made from, if any.
type Candidate struct {
	Code   string
	Number *int64
}

// Generator proposes codes for one link, until its caller finds a free one.
type Generator struct {
	source   Source
	domain   string
	strategy v1.Strategy
	alphabet Alphabet
	length   int
	hashes   []string // candidates still to come from a hash strategy
	draws    int
}

// New returns the generator that a domain's settings give a link with this target. A link that follows an
// object has none, since its URL may change. A hash strategy then starts with its fallback.
func New(domain string, codes v1.CodeGeneration, matching v1.CodeMatching, target string, source Source) *Generator {
	g := &Generator{
		source:   source,
		domain:   domain,
		strategy: codes.Strategy,
		alphabet: AlphabetOf(codes, matching),
		length:   int(codes.Length),
	}
	if target = strings.TrimSpace(target); target == "" {
		return g
	}
	switch codes.Strategy {
	case v1.StrategyMD5:
		g.hashes = MD5(target)
	case v1.StrategyKeyedMD5:
		g.hashes = KeyedMD5(codes.HashKey, target)
	case v1.StrategyCRC32:
		g.hashes = []string{CRC32(target)}
	default:
	}
	return g
}

// Next returns the next candidate. Candidates never run out: a hash strategy falls back to Shuffled after
// its last hash, and the other strategies move on to longer codes.
func (g *Generator) Next(ctx context.Context) (Candidate, error) {
	switch {
	case g.strategy == v1.StrategyNone:
		return Candidate{}, ErrNoStrategy
	case g.strategy == v1.StrategyRandom:
		return g.nextRandom()
	case len(g.hashes) > 0:
		code := g.hashes[0]
		g.hashes = g.hashes[1:]
		return Candidate{Code: code}, nil
	}
	return g.nextFromCounter(ctx)
}

func (g *Generator) nextRandom() (Candidate, error) {
	// This many collisions in a row suggest that the codes of one length are running out, so the next
	// candidate is one character longer.
	const drawsPerLength = 4
	code, err := g.alphabet.Random(g.length + g.draws/drawsPerLength)
	g.draws++
	return Candidate{Code: code}, err
}

func (g *Generator) nextFromCounter(ctx context.Context) (Candidate, error) {
	n, err := g.source.Number(ctx, g.domain)
	if err != nil {
		return Candidate{}, err
	}
	if g.strategy == v1.StrategySequential {
		return Candidate{Code: g.alphabet.Encode(n), Number: &n}, nil
	}
	key, err := g.source.Key(ctx)
	if err != nil {
		return Candidate{}, err
	}
	return Candidate{Code: g.alphabet.Shuffle(n, g.length, key, g.domain), Number: &n}, nil
}
