package crawlers

import (
	"unicode"
	"unicode/utf8"
)

// symbol stands for the characters that no pattern can tell apart, such as "a" and "A".
type symbol uint8

// alphabet has one character for each symbol. The first stands for all that are not in it in either case.
const alphabet = "\x00\n !\"#$%&'()*+,-./0123456789:;<=>?@[\\]^_`abcdefghijklmnopqrstuvwxyz{|}~"

var asciiSymbols = func() (symbols [utf8.RuneSelf]symbol) {
	for i, r := range alphabet {
		symbols[r], symbols[unicode.ToUpper(r)] = symbol(i), symbol(i)
	}
	return symbols
}()

func appendSymbols(symbols []symbol, text string) []symbol {
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
		case r == '\u212a': // Unicode counts the Kelvin sign as a case of "k", and the long s as one of "s".
			r = 'k'
		case r == '\u017f':
			r = 's'
		default:
			r = 0
		}
		symbols = append(symbols, asciiSymbols[r])
	}
	return symbols
}

// state is an index into the tables of an automaton.
type state uint16

// dead is the state from which nothing can match.
const dead state = 0

// automaton is a deterministic finite automaton that matches a set of patterns from one position in a text.
type automaton struct {
	// atStart is the initial state at the start of the text, where "^" holds. elsewhere is that for other positions.
	atStart, elsewhere state
	next               [][len(alphabet)]state
	// matches is true for a state in which a pattern has matched. matchesAtEnd also counts those that need "$".
	matches, matchesAtEnd []bool
}

// removeFrom removes the matches that Regexp.ReplaceAll would replace. It overwrites text.
func (a *automaton) removeFrom(text []symbol) []symbol {
	kept := text[:0]
	for initial := a.atStart; len(text) > 0; initial = a.elsewhere {
		if length := a.matchLength(initial, text); length > 0 {
			text = text[length:]
		} else {
			kept, text = append(kept, text[0]), text[1:]
		}
	}
	return kept
}

// matchLength returns the length of the match at the start of text, or 0 if there is none.
func (a *automaton) matchLength(s state, text []symbol) (length int) {
	for i, c := range text {
		if s = a.next[s][c]; s == dead {
			return length
		}
		if a.matches[s] {
			length = i + 1
		}
	}
	if a.matchesAtEnd[s] {
		return len(text)
	}
	return length
}
