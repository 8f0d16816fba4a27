package crawlers

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
	"slices"
)

// goal says what an automaton has to find out.
type goal int

const (
	// anyMatch asks only whether there is a match.
	anyMatch goal = iota
	// preferredMatch asks for the match that package regexp would choose.
	preferredMatch
)

// unsupported finds what an automaton cannot express: characters outside its alphabet, escapes and named
// classes that could stand for them, word boundaries, and flags.
var unsupported = regexp.MustCompile(`[^ -~]|(^|[^\\])(\\\\)*(\\[0-9abfprstvxBPS]|\(\?[^:]|\[:)`)

var errTooManyStates = errors.New("the patterns need more than 65,535 states: divide them among more finders")

// compile builds an automaton by the subset construction: each of its states is a list of the instructions
// at which package regexp's program for the patterns could be.
func compile(patterns []string, wanted goal) (*automaton, error) {
	all := &syntax.Regexp{Op: syntax.OpAlternate}
	for _, pattern := range patterns {
		parsed, err := syntax.Parse(pattern, syntax.Perl|syntax.FoldCase)
		if err != nil {
			return nil, err
		}
		if unsupported.MatchString(pattern) {
			return nil, fmt.Errorf("%q is not supported: use printable ASCII, with no flags, named classes or word boundaries", pattern)
		}
		// A leading "x*" does not change whether there is a match, and would keep every attempt alive.
		if wanted == anyMatch && parsed.Op == syntax.OpConcat && parsed.Sub[0].Op == syntax.OpStar {
			parsed.Sub = parsed.Sub[1:]
		}
		all.Sub = append(all.Sub, parsed)
	}
	program, err := syntax.Compile(all.Simplify())
	if err != nil {
		return nil, err
	}
	b := builder{program: program, wanted: wanted, states: map[string]state{}, visited: make([]int, len(program.Inst))}
	return b.build()
}

type builder struct {
	program *syntax.Prog
	wanted  goal
	// instructions holds each state's list, in order of preference. states finds a state by its list.
	instructions [][]uint32
	states       map[string]state
	// visited holds, for each instruction, the last call of follow that reached it.
	visited []int
	calls   int
}

func (b *builder) build() (*automaton, error) {
	b.stateOf(nil) // The first state is the dead one.
	start := []uint32{uint32(b.program.Start)}
	a := &automaton{atStart: b.stateOf(b.follow(start, syntax.EmptyBeginText)), elsewhere: b.stateOf(b.follow(start, 0))}
	if slices.ContainsFunc(b.follow(start, syntax.EmptyBeginText|syntax.EmptyEndText), b.isMatch) {
		return nil, errors.New("a pattern matches the empty string: make it match at least one character")
	}
	for s := 0; s < len(b.instructions); s++ { //nolint:intrange // The loop adds to the list that it walks.
		if len(b.instructions) > math.MaxUint16 {
			return nil, errTooManyStates
		}
		list := b.instructions[s]
		var next [len(alphabet)]state
		for c, r := range alphabet {
			if after := b.step(list, r); len(after) > 0 {
				next[c] = b.stateOf(b.follow(after, 0))
			}
		}
		a.next = append(a.next, next)
		a.matches = append(a.matches, slices.ContainsFunc(list, b.isMatch))
		a.matchesAtEnd = append(a.matchesAtEnd, slices.ContainsFunc(b.follow(list, syntax.EmptyEndText), b.isMatch))
	}
	return a, nil
}

func (b *builder) isMatch(pc uint32) bool { return b.program.Inst[pc].Op == syntax.InstMatch }

// stateOf returns the state for a list of instructions, and adds it if it is new.
func (b *builder) stateOf(list []uint32) state {
	if b.wanted == anyMatch {
		slices.Sort(list)
	} else if match := slices.IndexFunc(list, b.isMatch); match >= 0 {
		list = list[:match+1] // Whatever comes after a match is less preferred, and can no longer win.
	}
	key := fmt.Sprint(list)
	s, known := b.states[key]
	if !known {
		s = state(len(b.instructions))
		b.states[key], b.instructions = s, append(b.instructions, list)
	}
	return s
}

// step returns the instructions that come after those in list which accept r.
func (b *builder) step(list []uint32, r rune) (after []uint32) {
	for _, pc := range list {
		if instruction := &b.program.Inst[pc]; len(instruction.Rune) > 0 && instruction.MatchRune(r) {
			after = append(after, instruction.Out)
		}
	}
	return after
}

// follow goes from the instructions in list as far as it can without reading a character, past the
// anchors that hold. It returns where it stops, in order of preference.
func (b *builder) follow(list []uint32, holding syntax.EmptyOp) (stops []uint32) {
	b.calls++
	var visit func(pc uint32)
	visit = func(pc uint32) {
		if b.visited[pc] == b.calls {
			return
		}
		b.visited[pc] = b.calls
		switch instruction := &b.program.Inst[pc]; {
		case instruction.Op == syntax.InstAlt:
			visit(instruction.Out)
			visit(instruction.Arg)
		case instruction.Op == syntax.InstNop, instruction.Op == syntax.InstCapture,
			instruction.Op == syntax.InstEmptyWidth && syntax.EmptyOp(instruction.Arg)&^holding == 0:
			visit(instruction.Out)
		default:
			stops = append(stops, pc)
		}
	}
	for _, pc := range list {
		visit(pc)
	}
	return stops
}
