package formats

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/formats/plaintext"
	"github.com/shortlink-operator/shortlink/internal/target"
)

const (
	// splat stands, in a rule's target, for whatever the * in its source matched.
	splat = ":splat"
	// ruleSearchLines is how many lines, not counting comments and blank ones, are searched for a first rule.
	ruleSearchLines = 50
)

// redirectsDialect says how one hosting service reads a _redirects file.
type redirectsDialect struct {
	// defaultStatus is the status of a rule that gives none.
	defaultStatus int32
	// defaultStatusNote, unless it is empty, is noted at the first such rule.
	defaultStatusNote string
	// wildcardMatchesParent is true if a rule for /x/* also answers a request for /x.
	wildcardMatchesParent bool
}

var (
	ruleStart   = regexp.MustCompile(`^(/\S*\s+\S|https?://[^\s,;]+\s+(/|https?://))`)
	placeholder = regexp.MustCompile(`\*|(^|/):`)
)

// redirect is one rule of a _redirects file.
type redirect struct {
	line int
	source
	to       string
	wildcard bool  // the source ends in /*
	status   int32 // 0 if the rule gives none
}

// source is what a rule matches: a path without its outer slashes, and a host if the rule names one.
type source struct{ host, code string }

func looksLikeRedirects(text string) bool {
	seen := 0
	for _, line := range plaintext.ContentLines(text) {
		if seen++; seen > ruleSearchLines {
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

// readRedirects adds the rules of a _redirects file. As on Netlify and Cloudflare, the first rule
// that matches a path wins. The rules for /x and /x/* become one link, with a target and a
// subpathTarget.
func (b *builder) readRedirects(f *file, dialect redirectsDialect) error {
	statusNote := dialect.defaultStatusNote
	entries, wildcards, rows := map[source]int{}, map[source]redirect{}, 0
	exact := map[source]int{} // the line of the first rule that matches the path itself
	for number, line := range plaintext.ContentLines(f.text) {
		if rows++; rows > MaxRows {
			return errTooManyRows
		}
		rule, err := parseRedirect(line)
		if err != nil {
			b.add(number, err)
			continue
		}
		rule.line = number
		if rule.status == 0 {
			rule.status = dialect.defaultStatus
			if statusNote != "" {
				b.note(number, "%s", statusNote)
				statusNote = ""
			}
		}
		earlier := exact[rule.source]
		if rule.wildcard {
			earlier = wildcards[rule.source].line
		}
		if above, found := wildcardAbove(wildcards, rule.source); found {
			earlier = above.line
		}
		if earlier != 0 {
			b.note(number, "the rule never applied, since line %d comes first: it is left out", earlier)
			continue
		}

		i, found := entries[rule.source]
		if !found {
			i = len(b.Entries)
			entries[rule.source] = i
			spec := v1.ShortLinkSpec{Code: rule.code, StatusCode: rule.status, Target: strings.ReplaceAll(rule.to, splat, "")}
			b.add(number, nil, Entry{host: rule.host, Link: v1.ShortLink{Spec: spec}})
		}
		switch spec := &b.Entries[i].Link.Spec; {
		case spec.StatusCode != rule.status:
			b.add(number, fmt.Errorf("the rule has another status than line %d, and the two make one link: give them the same", b.Entries[i].Line))
			continue
		case rule.wildcard:
			wildcards[rule.source], spec.SubpathTarget = rule, strings.ReplaceAll(rule.to, splat, target.Placeholder)
		default:
			spec.Target = rule.to
		}
		if !rule.wildcard || dialect.wildcardMatchesParent {
			exact[rule.source] = cmp.Or(exact[rule.source], number)
		}
	}
	b.inheritWildcards(wildcards)
	return nil
}

// wildcardAbove returns the wildcard rule of the nearest parent of a path: that of /x/* for /x/y.
func wildcardAbove(wildcards map[source]redirect, path source) (rule redirect, found bool) {
	for ancestor := range code.Ancestors(path.code[:min(len(path.code), 4*v1.MaxCodeLength)]) {
		if above, ok := wildcards[source{path.host, ancestor}]; ok {
			rule, found = above, true
		}
	}
	return rule, found
}

// inheritWildcards keeps a rule for /x/* working for /x/y/z when /x/y has a rule too. The
// redirector stops at the longest code that matches, which is x/y, so that link needs a
// subpathTarget of its own.
func (b *builder) inheritWildcards(wildcards map[source]redirect) {
	for i := range b.Entries {
		e := &b.Entries[i]
		spec := &e.Link.Spec
		above, found := wildcardAbove(wildcards, source{e.host, spec.Code})
		if !found || spec.SubpathTarget != "" {
			continue
		}
		spec.SubpathTarget = strings.ReplaceAll(above.to, splat, target.EscapeCode(spec.Code[len(above.code)+1:])+"/"+target.Placeholder)
		if above.status != spec.StatusCode {
			b.note(e.Line, "paths below this one lead where line %d says, but with status %d", above.line, spec.StatusCode)
		}
	}
}
