package target

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/testkit"
)

// joins lists a target, a visitor's query and a query policy, with the Location that they must give.
var joins = []struct {
	location, query string
	policy          v1.QueryPolicy
	want            string
}{
	{"https://e.com/", "a=1&a=2", v1.QueryMerge, "https://e.com/?a=1&a=2"},
	{"https://e.com#top", "a", v1.QueryMerge, "https://e.com?a#top"},
	{"https://e.com/#/x?y", "a", v1.QueryMerge, "https://e.com/?a#/x?y"},
	{"https://e.com/?a=0&flag", "b=%2f+&%61=1", v1.QueryMerge, "https://e.com/?a=0&flag&b=%2f+"},
	{"https://e.com/?a=0", "a=1", v1.QueryMerge, "https://e.com/?a=0"},
	{"https://e.com/?a=0&b=0&a=9#f", "a=1&a=2", v1.QueryOverride, "https://e.com/?b=0&a=1&a=2#f"},
	{"https://e.com/?", "a", v1.QueryOverride, "https://e.com/?a"},
	{"https://e.com/?a=0", "b=1", v1.QueryDrop, "https://e.com/?a=0"},
	{"https://e.com/", "a=\r\n #ü", v1.QueryMerge, "https://e.com/?a=%0D%0A%20%23%C3%BC"},
}

func TestJoinQuery(t *testing.T) {
	for _, c := range joins {
		if got := JoinQuery(c.location, c.query, c.policy); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// expansions lists a subpathTarget and a visitor's subpath, with the Location that they must give. "" means that the subpath is refused.
var expansions = []struct{ template, path, want string }{
	{"https://e.com/{path}", "https://example.org/x", "https://e.com/https://example.org/x"},
	{"https://e.com/{path}#c", "a%2Fb/c%20d", "https://e.com/a%2Fb/c%20d#c"},
	{"https://e.com/{path}", "a\\b\r\n?#", "https://e.com/a%5Cb%0D%0A%3F%23"},
	{"https://e.com/?q={path}&i=1", "a&i=2+/%20%", "https://e.com/?q=a%26i%3D2%2B%2F%20%25&i=1"},
	{"https://e.com/{path}?q={path}#{path}", "a/b", "https://e.com/a/b?q=a%2Fb#a/b"},
	{"https://e.com/fixed", "a", "https://e.com/fixed"},
	{"app:{path}", "//evil.example", "app:%2F%2Fevil.example"},
	{"app:{path}//evil.example", "", ""},
	{"https://e.com/docs/{path}", "a/../../x", ""},
	{"https://e.com/docs/{path}", "%2e%2E%2fx", ""},
	{"https://e.com/docs/{path}", "..%5Cx", ""},
	{"https://e.com/docs/{path}", "..;/x", ""},
}

func TestExpand(t *testing.T) {
	for _, c := range expansions {
		template, err := ParseTemplate(c.template)
		if got, ok := template.Expand(c.path); err != nil || got != c.want || ok != (c.want != "") {
			t.Errorf("%+v: got %q, %v, %v", c, got, ok, err)
		}
	}
}

func TestAVisitorCannotChooseTheHost(t *testing.T) {
	for _, raw := range []string{"https://{path}.e.com/", "https://e.com{path}", "https://e.com:{path}/", "{path}://e.com/"} {
		if _, err := ParseTemplate(raw); err == nil || !strings.Contains(err.Error(), "scheme or host") {
			t.Errorf("ParseTemplate(%q) = %v", raw, err)
		}
	}
}

func FuzzJoin(f *testing.F) {
	for _, c := range joins {
		f.Add(c.location, "", c.query, c.policy == v1.QueryOverride)
	}
	for _, c := range expansions {
		f.Add(c.template, c.path, "", false)
	}
	f.Fuzz(func(t *testing.T, raw, path, query string, override bool) {
		template, err := ParseTemplate(raw)
		if err != nil {
			return
		}
		policy := map[bool]v1.QueryPolicy{false: v1.QueryMerge, true: v1.QueryOverride}[override]
		if location, ok := template.Expand(path); ok {
			joined := JoinQuery(location, query, policy)
			checkLocation(t, joined, template.URL)
			_, before, _ := strings.Cut(location, "#")
			if _, after, _ := strings.Cut(joined, "#"); after != before {
				t.Fatalf("the query changed the fragment of %q: %q", location, joined)
			}
		}
	})
}

// decodedParams splits and decodes a query in the obvious way.
func decodedParams(query string) (raw, names, values []string) {
	decode := func(s string) string { return Unescape(strings.ReplaceAll(s, "+", " ")) }
	raw = strings.Split(query, "&")
	for _, pair := range raw {
		name, value, _ := strings.Cut(pair, "=")
		names, values = append(names, decode(name)), append(values, decode(value))
	}
	return raw, names, values
}

var queries = rapid.Map(
	rapid.SliceOfN(rapid.SampledFrom([]string{"&", "&", "=", "a", "b", "%61", "%3D", "%26", "%", "%2", "+", "%20", "ü"}), 0, 12),
	func(pieces []string) string { return strings.Join(pieces, "") })

func TestParamsHaveTheFingerprintsOfTheirDecodedText(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		query := queries.Draw(t, "query")
		var want []Param
		raw, names, values := decodedParams(query)
		for i := range raw {
			want = append(want, Param{raw[i], NameFingerprint(names[i]), PairFingerprint(names[i], values[i])})
		}
		if got := slices.Collect(Params(query)); !slices.Equal(got, want) {
			t.Fatalf("%q: got %v, want %v", query, got, want)
		}
	})
}

func TestTheLosingQueryKeepsAllButTheNamesInConflict(t *testing.T) {
	loser := func(query, winner string) string {
		winnerRaw, winnerNames, _ := decodedParams(winner)
		var kept []string
		raw, names, _ := decodedParams(query)
		for i := range raw {
			lost := false
			for j := range winnerRaw {
				lost = lost || raw[i] != "" && winnerRaw[j] != "" && winnerNames[j] == names[i]
			}
			if !lost {
				kept = append(kept, raw[i])
			}
		}
		return strings.Join(kept, "&")
	}
	testkit.Check(t, func(t *rapid.T) {
		own, visitor := queries.Draw(t, "own"), queries.Draw(t, "visitor")
		if gotOwn, got := dropConflicts(own, visitor, v1.QueryMerge); gotOwn != own || got != loser(visitor, own) {
			t.Fatalf("merging %q and %q gave %q and %q", own, visitor, gotOwn, got)
		}
		if got, gotVisitor := dropConflicts(own, visitor, v1.QueryOverride); gotVisitor != visitor || got != loser(own, visitor) {
			t.Fatalf("overriding %q with %q gave %q and %q", own, visitor, got, gotVisitor)
		}
	})
}
