package code

import (
	"strings"
	"testing"
	"unicode"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

func TestCodesThatPeopleMayUse(t *testing.T) {
	for _, c := range []string{
		"a", "007", "healthz", "info", "team/handbook", "v1.2", "@ada", "a:b", "~x", "bücher", "路径", "हिन्दी", "Robots.txt",
		"🎉", "❤\uFE0F", "👍🏽", "👩\u200D👩\u200D👧", "🏳\uFE0F\u200D🌈", "🇩🇪", "1\uFE0F\u20E3", taggedFlags[1], strings.Repeat("é", 128),
	} {
		if err := Validate(c, v1.MatchExact); err != nil {
			t.Error(err)
		}
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for c, cause := range map[string]string{
		"": "0 characters", strings.Repeat("a", 129): "129 characters",
		"a b": "' '", "a+": "'+'", "a%20": "'%'", "a?": "'?'", "\xff": "holds", "a\n": "holds", "½": "holds",
		"a\u3164": "U+3164", "a\u034F": "U+034F", "a\uFE0F": "U+FE0F", "a\u200Db": "U+200D", "a\u202E": "U+202E",
		"🎉\u200D": "U+200D", "🎉\uFE0F\uFE0F": "U+FE0F", "🏴\U000E0061\U000E007F": "U+E0061",
		"/a": "slash", "a/": "slash", "a//b": "slash", ".well-known": "dot", "a/../b": "dot",
		"robots.txt": "crawlers", "Favicon.ICO": "crawlers", "INFO/a": "info pages", "a.QR": "QR", "a.": "punctuation", "a:": "punctuation",
	} {
		if err := Validate(c, v1.MatchIgnoreCase); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Validate(%q) = %v, want it to mention %q", c, err, cause)
		}
	}
}

func TestSpellingsOfOneCode(t *testing.T) {
	for _, c := range []struct {
		a, b              string
		exact, ignoreCase bool
	}{
		{"Docs", "docs", false, true},
		{"café", "cafe\u0301", true, true},
		{"STRASSE", "straße", false, true},
		{"ΟΔΟΣ", "οδος", false, true},
		{"❤", "❤\uFE0F", true, true},
		{"cafe", "café", false, false},
	} {
		for matching, want := range map[v1.CodeMatching]bool{v1.MatchExact: c.exact, v1.MatchIgnoreCase: c.ignoreCase} {
			sameClaim := ClaimName("d", c.a, matching) == ClaimName("d", c.b, matching)
			sameKey := string(AppendKey(nil, c.a, matching)) == Key(c.b, matching)
			if got := Same(c.a, c.b, matching); got != want || sameClaim != want || sameKey != want {
				t.Errorf("%q and %q under %s: same %v, claim %v, key %v; want %v", c.a, c.b, matching, got, sameClaim, sameKey, want)
			}
		}
	}
}

func TestEveryCaseOfALetterHasOneKey(t *testing.T) {
	for r := range unicode.MaxRune {
		if other := unicode.SimpleFold(r); other != r && unicode.IsLetter(r) && !Same(string(r), string(other), v1.MatchIgnoreCase) {
			t.Errorf("%U and %U have different keys", r, other)
		}
	}
}

// These names are stored in users' clusters and backups, and must never change.
func TestClaimNamesAreFrozen(t *testing.T) {
	for _, c := range []struct {
		code     string
		matching v1.CodeMatching
		want     string
	}{
		{"handbook", v1.MatchExact, "default.wqji34u7g4tli4g4ysytr7wchi42pivy"},
		{"x7Kp2Q", v1.MatchExact, "default.3rwskndg7lgsd6olltlw34o6vt7qxsfl"},
		{"x7Kp2Q", v1.MatchIgnoreCase, "default.ot2webaxiempnrfzydc52tfhl5datu52"},
		{"team/handbook", v1.MatchExact, "default.7j6ivssik7hmxmu7hikdx2oth6czj7gr"},
		{"cafe\u0301", v1.MatchExact, "default.quhx3rbzcd7ysd4iphao2jx6nf6jhidh"},
		{"Stra\u00dfe", v1.MatchIgnoreCase, "default.c3mwsuqio52p5ydjw5mf2omrwjgzbqmb"},
		{"\u13a0\uab70", v1.MatchIgnoreCase, "default.qrtxdnr6d3ckirk7cmpjpyibycqlpizb"},
		{"\u2764\ufe0f", v1.MatchExact, "default.zqj643yhpkse5bffdyda6i5xjspuibos"},
	} {
		if got := ClaimName("default", c.code, c.matching); got != c.want {
			t.Errorf("ClaimName(%q, %s) = %s, want %s", c.code, c.matching, got, c.want)
		}
	}
}
