package formats

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/target"
)

const splat = ":splat"

var (
	ruleStart   = regexp.MustCompile(`^(/\S*\s+\S|https?://[^\s,;]+\s+(/|https?://))`)
	placeholder = regexp.MustCompile(`\*|(^|/):`)
)

// redirect is one rule of a _redirects file.
type redirect struct {
	line int
	place
	to       string
	wildcard bool  // it ends in /*
	status   int32 // 0 if the rule gives none
}

type place struct{ host, code string }

func looksLikeRedirects(text string) bool {
	seen := 0
	for _, line := range statements(text) {
		if seen++; seen > headerSearch {
			break
		}
		if ruleStart.MatchString(line) {
			return true
		}
	}
	return false
}

func parseRedirect(line string) (rule redirect, err error) {
	words := strings.Fields(line)
	if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
		words = words[:comment]
	}
	if len(words) < 2 || words[0][0] != '/' && !startsWithURL(words[0]) {
		return rule, errors.New("the line is not a rule: write /from /to, and perhaps a status")
	}
	rule.to = words[1]
	if len(words) > 3 || strings.Contains(words[len(words)-1], "=") && len(words) > 2 {
		return rule, errors.New("the rule depends on a query, country, language or role: write it by hand, with spec.rules")
	}
	if len(words) == 3 {
		if rule.status, err = parseStatus(strings.TrimSuffix(words[2], "!")); err != nil {
			return rule, fmt.Errorf("status %.20q %w", words[2], err)
		}
	}
	var from string
	from, rule.wildcard = strings.CutSuffix(words[0], "/*")
	rule.host, rule.code = splitShortURL(from + "/")
	switch {
	case rule.code == "" && rule.wildcard:
		return rule, fmt.Errorf("a fallback for all paths is not a link: set notFoundTarget in the LinkDomain to %.200q, as a whole URL, and remove this rule",
			strings.ReplaceAll(rule.to, splat, target.Placeholder))
	case rule.code == "":
		return rule, errRoot
	case placeholder.MatchString(rule.code):
		return rule, fmt.Errorf("the pattern %.140q cannot be a link: only a final /* carries over, so list the paths", words[0])
	}
	return rule, nil
}

// readRedirects follows the first rule for each path, as both hosts do.
func (r *reading) readRedirects(text string) error {
	guessed := r.Format == ""
	r.Format = cmp.Or(r.Format, Netlify)
	entries, wildcards, rows := map[place]int{}, map[place]redirect{}, 0
	exact := map[place]int{} // the line that answers for the path itself
	for number, line := range statements(text) {
		if rows++; rows > MaxRows {
			return errTooManyRows
		}
		rule, err := parseRedirect(line)
		if err != nil {
			r.add(number, err)
			continue
		}
		rule.line = number
		if rule.status == 0 && guessed {
			guessed = false
			r.note(number, "rules with no status get 301, as on Netlify: give --format cloudflare for 302")
		}
		if rule.status == 0 {
			rule.status = map[Format]int32{Netlify: http.StatusMovedPermanently, Cloudflare: http.StatusFound}[r.Format]
		}
		earlier := exact[rule.place]
		if rule.wildcard {
			earlier = wildcards[rule.place].line
		}
		if above, found := wildcardAbove(wildcards, rule.place); found {
			earlier = above.line
		}
		if earlier != 0 {
			r.note(number, "the rule never applied, since line %d comes first: it is left out", earlier)
			continue
		}

		i, found := entries[rule.place]
		if !found {
			i = len(r.Entries)
			entries[rule.place] = i
			spec := v1.ShortLinkSpec{Code: rule.code, StatusCode: rule.status, Target: strings.ReplaceAll(rule.to, splat, "")}
			r.add(number, nil, Entry{host: rule.host, Link: v1.ShortLink{Spec: spec}})
		}
		switch spec := &r.Entries[i].Link.Spec; {
		case spec.StatusCode != rule.status:
			r.add(number, fmt.Errorf("the rule has another status than line %d, and the two make one link: give them the same", r.Entries[i].Line))
			continue
		case rule.wildcard:
			wildcards[rule.place], spec.SubpathTarget = rule, strings.ReplaceAll(rule.to, splat, target.Placeholder)
		default:
			spec.Target = rule.to
		}
		// On Netlify, /x/* answers for /x too.
		if !rule.wildcard || r.Format == Netlify {
			exact[rule.place] = cmp.Or(exact[rule.place], number)
		}
	}
	r.inheritWildcards(wildcards)
	return nil
}

// wildcardAbove returns the nearest rule that covers a place from above.
func wildcardAbove(wildcards map[place]redirect, p place) (rule redirect, found bool) {
	for ancestor := range code.Ancestors(p.code[:min(len(p.code), 4*v1.MaxCodeLength)]) {
		if above, ok := wildcards[place{p.host, ancestor}]; ok {
			rule, found = above, true
		}
	}
	return rule, found
}

// inheritWildcards keeps /x/* working below /x/y, where our search for a code would stop.
func (r *reading) inheritWildcards(wildcards map[place]redirect) {
	for i := range r.Entries {
		e := &r.Entries[i]
		spec := &e.Link.Spec
		above, found := wildcardAbove(wildcards, place{e.host, spec.Code})
		if !found || spec.SubpathTarget != "" {
			continue
		}
		spec.SubpathTarget = strings.ReplaceAll(above.to, splat, target.EscapeCode(spec.Code[len(above.code)+1:])+"/"+target.Placeholder)
		if above.status != spec.StatusCode {
			r.note(e.Line, "paths below this one lead where line %d says, but with status %d", above.line, spec.StatusCode)
		}
	}
}
