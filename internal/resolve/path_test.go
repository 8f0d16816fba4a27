package resolve

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/route"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/internal/testkit"
)

func domainWith(spec v1.LinkDomainSpec) *route.Domain {
	spec.URL = "https://go.example.com"
	object := &v1.LinkDomain{Spec: spec}
	object.Name = "default"
	return route.NewDomain(object)
}

func TestLookupOrder(t *testing.T) {
	standings := map[string]Standing{
		"docs": Served, "docs/api": Served, "docs/old": Deleted, "info": Served, "team": Reserved, "team/wiki": Served,
	}
	type answer struct {
		code    string
		view    View
		subpath string
		found   bool
	}
	for path, want := range map[string]answer{
		"docs":            {"docs", Redirect, "", true},
		"docs/).":         {"docs", Redirect, "", true},
		"d%6Fcs%2Fapi":    {"docs/api", Redirect, "", true},
		"docs.qr":         {"docs", QR, "", true},
		"docs/api+":       {"docs/api", Info, "", true},
		"info/docs/api":   {"docs/api", Info, "", true},
		"docs/x.qr":       {"docs", Redirect, "x.qr", true},
		"docs/api/a%2Fb.": {"docs/api", Redirect, "a%2Fb.", true},
		"docs%2fapi/x":    {"docs/api", Redirect, "x", true},
		"docs/api%2Fx/y":  {"docs", Redirect, "api%2Fx/y", true},
		"docs/old/x":      {"docs/old", Redirect, "x", true},
		"info/nothing":    {"nothing", Info, "", false},
		"team":            {"team", Redirect, "", false},
		"team/other":      {"team/other", Redirect, "", false},
		"nothing.qr":      {"nothing.qr", Redirect, "", false},
		"/docs":           {"/docs", Redirect, "", false},

		"docs/" + strings.Repeat("x/", 5000): {"docs", Redirect, strings.Repeat("x/", 5000), true},
	} {
		reading, found := Lookup(domainWith(v1.LinkDomainSpec{}), path, func(s Spelling) Standing { return standings[s.Text] })
		if got := (answer{reading.Code.Text, reading.View, reading.Subpath, found}); got != want {
			t.Errorf("%.40s: got %.80v, want %.80v", path, got, want)
		}
	}
}

// Lookup computes the keys of a path once and then cuts them. That must give the same as decoding
// and normalising each parent by itself.
func TestParentsAreTriedLongestFirstWithTheirOwnKeys(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"/", "/", "a", "B", "%2F", "%2f", "%", "%4", "ß", "e%CC%81", "%CC%B8", "İ", "%FF", "❤️", "\u200d", strings.Repeat("x", 70)})
	testkit.Check(t, func(t *rapid.T) {
		path := strings.Join(rapid.SliceOfN(pieces, 0, 20).Draw(t, "pieces"), "")
		var got, want [][3]string
		for end := strings.LastIndexByte(path, '/'); end >= 0; end = strings.LastIndexByte(path[:end], '/') {
			text := target.Unescape(path[:end])
			want = append(want, [3]string{text, code.Key(text, v1.MatchExact), code.Key(text, v1.MatchIgnoreCase)})
		}
		lookUpParents(path, func(s Spelling) Standing {
			got = append(got, [3]string{s.Text, s.ExactKey(), string(s.AppendIgnoreCaseKey(nil))})
			return Unclaimed
		})
		if !slices.Equal(got, want) {
			t.Fatalf("%q: tried %q, want %q", path, got, want)
		}
	})
}

func TestTheDeepestCodeHasSubpaths(t *testing.T) {
	deepest := strings.Repeat("a/", maxCodeSegments-1) + "a"
	asked := 0
	reading, found := Lookup(domainWith(v1.LinkDomainSpec{}), deepest+strings.Repeat("/b", 1000), func(s Spelling) Standing {
		asked++
		return map[string]Standing{deepest: Served}[s.Text]
	})
	if !found || reading.Code.Text != deepest || asked != 2 {
		t.Errorf("found %v, %q, after %d tries", found, reading.Code.Text, asked)
	}
}
