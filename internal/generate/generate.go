// Package generate proposes codes for links that declare none. A proposal is
// only a candidate: creating its claim decides whether the link gets it.
package generate

import (
	"context"
	"errors"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// ErrNoStrategy means that the domain generates no codes.
var ErrNoStrategy = errors.New("the domain generates no codes")

// Source has the state that the counting strategies need.
type Source interface {
	// Number returns a number that has not been returned for domain before.
	Number(ctx context.Context, domain string) (int64, error)
	// Key returns the secret that selects the Shuffled permutation.
	Key(ctx context.Context) ([]byte, error)
}

// Candidate is a proposed code, with the counter's number if it took one.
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

// New returns the generator that a domain's settings give a link with this target.
func New(domain string, codes v1.CodeGeneration, matching v1.CodeMatching, target string, source Source) *Generator {
	g := &Generator{
		source:   source,
		domain:   domain,
		strategy: codes.Strategy,
		alphabet: AlphabetOf(codes, matching),
		length:   int(codes.Length),
	}
	target = strings.TrimSpace(target)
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

// Next returns the next candidate. They never run out: a hash strategy goes on
// as Shuffled, and the others grow longer.
func (g *Generator) Next(ctx context.Context) (Candidate, error) {
	switch {
	case g.strategy == v1.StrategyNone:
		return Candidate{}, ErrNoStrategy
	case g.strategy == v1.StrategyRandom:
		return g.draw()
	case len(g.hashes) > 0:
		code := g.hashes[0]
		g.hashes = g.hashes[1:]
		return Candidate{Code: code}, nil
	}
	return g.count(ctx)
}

func (g *Generator) draw() (Candidate, error) {
	// So many collisions in a row mean that the codes of one length are running out.
	const drawsPerLength = 4
	code, err := g.alphabet.Random(g.length + g.draws/drawsPerLength)
	g.draws++
	return Candidate{Code: code}, err
}

func (g *Generator) count(ctx context.Context) (Candidate, error) {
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
