package claims

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

func TestALinkIsFoundByItsCodesAndTheirAncestors(t *testing.T) {
	link := &v1.ShortLink{Spec: v1.ShortLinkSpec{Domain: "go", Code: "a/b/c/d/e/f/g", RetiredCodes: []string{"Größe/alt"}}}
	for c, want := range map[string]bool{
		"a": true, "A/b": true, "a/b/c/d": true, "a/b/c/d/E": true, "a/b/c/d/e/f/g": true, "GRÖSSE": true, "größe/alt": true,
		"b": false, "a/c": false, "a/b/c/d/x": false, "a/b/c/d/e/f/g/h": false, "größe/al": false,
	} {
		if got := slices.Contains(mentionKeys(link), codeKey("go", c)) && mentions("go", c)(link); got != want {
			t.Errorf("found by %q: %t, want %t", c, got, want)
		}
	}
	if mentions("other", "a")(link) {
		t.Error("the link is found in another domain")
	}
}

func TestDeepCodesHaveFewKeys(t *testing.T) {
	link := &v1.ShortLink{}
	for i := range 64 {
		link.Spec.RetiredCodes = append(link.Spec.RetiredCodes, fmt.Sprint(i, strings.Repeat("/x", 63)))
	}
	if keys := len(mentionKeys(link)); keys != 64*4 {
		t.Errorf("64 codes of 64 segments have %d keys, want 4 each", keys)
	}
}
