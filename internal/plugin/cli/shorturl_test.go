package cli

import "testing"

func TestASchemeIsSuggestedOnlyForTextThatStartsLikeAHost(t *testing.T) {
	for asked, want := range map[string]bool{
		"localhost:18600/aa": true, "localhost/aa": true, "go.example.com/team/aa": true,
		"https://go.example.com/aa": false, "team/v1.2": false, "v1.2": false,
	} {
		if hint := SchemeHint(asked); (hint != "") != want {
			t.Errorf("%q gives the hint %q", asked, hint)
		}
	}
}
