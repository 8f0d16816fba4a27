package block

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	whatwg "github.com/nlnwa/whatwg-url/url"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/code"
	"github.com/shortlink-operator/shortlink/internal/target"
	"github.com/shortlink-operator/shortlink/internal/testkit"
)

func setOf(spec v1.LinkBlockSpec) *Set { return NewSet([]*v1.LinkBlock{{Spec: spec}}) }

func stops(t interface{ Fatal(...any) }, s *Set, raw string) bool {
	parsed, err := target.Parse(raw)
	if err != nil {
		t.Fatal(raw, err)
	}
	return s.Target(&parsed) != nil
}

func TestAnEntryStopsEverySpellingOfItsTargetAndNoOther(t *testing.T) {
	for entry, c := range map[string]struct{ stopped, spared string }{
		"evil.example": {
			"https://evil.example http://EVIL.example./a https://evil.example:8443/ https://ｅｖｉｌ。example/ https://evil%2Eexample/ ftp://evil.example/",
			"https://www.evil.example/ https://notevil.example/ https://good.example/evil.example mailto:a@evil.example",
		},
		"*.evil.example": {"https://a.evil.example/ https://a.b.EVIL.example/", "https://evil.example/ https://aevil.example/"},
		"Bücher.example": {"https://xn--bcher-kva.example/ https://BÜCHER.example/", "https://bucher.example/"},
		"192.0.2.1":      {"http://3221225985/ http://0xc0.0.2.1/ http://[::ffff:192.0.2.1]/", "http://192.0.2.2/"},
		"https://a.example/login": {
			"http://A.example/login#top https://a.example/login/ https://a.example/%6Cogin?x=1 https://a.example/x/../login https://a.example/x/%2E%2e/./login " +
				"https://a.example//login https://a.example/../login https://a.example:444/login " +
				"https://a.example/x/..%2Flogin https://a.example/x%2f%2e%2e%2flogin https://a.example/login;x https://a.example/x/..;/login",
			"https://a.example/Login https://a.example/login/more https://a.example/login2 https://a.example/ https://b.example/login https://a.example/x//../login",
		},
		"https://a.example":      {"https://a.example/ https://a.example?x", "https://a.example/a"},
		"https://a.example/grüß": {"https://a.example/gr%c3%bc%C3%9F", "https://a.example/gruss"},
		"https://a.example/fake/*": {
			"https://a.example/fake https://a.example/fake/a/b?c https://a.example/fake/a%2F..%2F..%2Fok https://a.example/fake%2Fa https://a.example/fake/{path}",
			"https://a.example/fakes https://a.example/fake/../ok https://a.example/{path}",
		},
		"https://a.example/r?id=7&k=a+b": {
			"https://a.example/r?k=a%20b&id=7 https://a.example/r?id=8&%69d=%37&x&k=a+b#f",
			"https://a.example/r https://a.example/r?id=7 https://a.example/r?id=77&k=a+b https://a.example/r#?id=7&k=a+b https://a.example/s?id=7&k=a+b",
		},
		"mailto:Boss@evil.example": {"MAILTO:boss@EVIL.example?subject=x mailto:boss%40evil.example", "mailto:other@evil.example sip:boss@evil.example"},
	} {
		spec := v1.LinkBlockSpec{TargetHosts: []string{entry}}
		if strings.Contains(entry, ":") {
			spec = v1.LinkBlockSpec{TargetURLs: []string{entry}}
		}
		for want, urls := range map[bool]string{true: c.stopped, false: c.spared} {
			for raw := range strings.FieldsSeq(urls) {
				if got := stops(t, setOf(spec), raw); got != want {
					t.Errorf("%s stops %s: got %t, want %t", entry, raw, got, want)
				}
			}
		}
	}
}

func TestAURLIsStoppedByTheEntryForWhatABrowserMakesOfIt(t *testing.T) {
	testkit.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"/", "/", "/", "a", "B", ".", "..", "%2e", "%2E", "%2F", "%61", "%", "é", " ", "?", "=", "&", "#", "*"}), 0, 10)
		raw := "https://A.example/" + strings.Join(pieces.Draw(t, "pieces"), "")
		parsed, _ := target.Parse(raw)
		visited, err := whatwg.Parse(parsed.Location)
		if err != nil {
			t.Fatal(err)
		}
		asVisited, _ := target.Parse(visited.Href(false))
		for _, entry := range []string{EntryFor(&asVisited), EntryFor(&parsed)} {
			if !stops(t, setOf(v1.LinkBlockSpec{TargetURLs: []string{entry}}), raw) {
				t.Fatalf("%s does not stop %s", entry, raw)
			}
		}
	})
}

func TestTheEntryForATargetCoversNoMoreThanItMust(t *testing.T) {
	for raw, want := range map[string]string{
		"https://a.example/p?id=7#top":   "https://a.example/p?id=7",
		"https://a.example/kit/{path}/x": "https://a.example/kit/*",
		"https://a.example/{path}":       "https://a.example/{path}",
		"https://a.example/*":            "https://a.example/%2A",
	} {
		if parsed, _ := target.Parse(raw); EntryFor(&parsed) != want {
			t.Errorf("%s: got %s, want %s", raw, EntryFor(&parsed), want)
		}
	}
}

func TestEntriesThatShareAParameterAreToldApart(t *testing.T) {
	var blocks []*v1.LinkBlock
	for i := range 100 {
		blocks = append(blocks, &v1.LinkBlock{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i)}, Spec: v1.LinkBlockSpec{
			TargetURLs: []string{"https://a.example/r?" + url.Values{"app": {"forms"}, "id": {fmt.Sprint(i)}}.Encode()},
		}})
	}
	s := NewSet(blocks)
	for i := range 101 {
		if got := s.Location("a.example", fmt.Sprintf("https://a.example/r?app=forms&app=forms&id=%d", i)); (got == nil) != (i == 100) || got != nil && got != blocks[i] {
			t.Errorf("id %d: got %v", i, got)
		}
	}
}

func TestACodeIsComparedAsItsDomainDoes(t *testing.T) {
	s := setOf(v1.LinkBlockSpec{Codes: []v1.BlockedCode{{Code: "Café"}}})
	for _, c := range []struct {
		domain, code string
		matching     v1.CodeMatching
		want         bool
	}{
		{"default", "Cafe\u0301", v1.MatchExact, true}, {"default", "café", v1.MatchExact, false},
		{"default", "CAFÉ", v1.MatchIgnoreCase, true}, {"other", "Café", v1.MatchExact, false},
	} {
		if got := s.Code(c.domain, c.code, []byte(code.Key(c.code, v1.MatchIgnoreCase)), c.matching) != nil; got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

func TestAnEntryThatBrowsersRefuseIsReportedAndTheOthersHold(t *testing.T) {
	spec := v1.LinkBlockSpec{TargetHosts: []string{"a<b", "evil.example"}, TargetURLs: []string{"https://a b/"}}
	if errs := fmt.Sprint(Validate(&spec)); !strings.Contains(errs, "spec.targetHosts[0] ") || !strings.Contains(errs, "spec.targetURLs[0] ") || strings.Contains(errs, "[1]") {
		t.Errorf("got %s", errs)
	}
	if !stops(t, setOf(spec), "https://evil.example/") {
		t.Error("the valid entry was dropped")
	}
}
