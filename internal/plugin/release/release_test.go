package release

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli/clitest"
)

func TestAPrefixIsKeptForALinkThatHasNoClaimYet(t *testing.T) {
	for name, c := range map[string]struct {
		namespace, recipient string
		spec                 v1.ShortLinkSpec
		matching             v1.CodeMatching
		kept                 bool
	}{
		"a code":                      {namespace: "a", spec: v1.ShortLinkSpec{Code: "eng/y"}, kept: true},
		"a deep alias":                {namespace: "a", spec: v1.ShortLinkSpec{Aliases: []string{"eng/y/z"}}, kept: true},
		"a retired code":              {namespace: "a", spec: v1.ShortLinkSpec{RetiredCodes: []string{"eng/y"}}, kept: true},
		"another case, ignored":       {namespace: "a", spec: v1.ShortLinkSpec{Code: "ENG/y"}, matching: v1.MatchIgnoreCase, kept: true},
		"another case":                {namespace: "a", spec: v1.ShortLinkSpec{Code: "ENG/y"}, matching: v1.MatchExact},
		"a longer word":               {namespace: "a", spec: v1.ShortLinkSpec{Code: "engine/y"}},
		"another domain":              {namespace: "a", spec: v1.ShortLinkSpec{Code: "eng/y", Domain: "other"}},
		"another namespace":           {namespace: "b", spec: v1.ShortLinkSpec{Code: "eng/y"}},
		"handed to another namespace": {namespace: "a", recipient: "b", spec: v1.ShortLinkSpec{Code: "eng/y"}, kept: true},
		"handed within its namespace": {namespace: "a", recipient: "a", spec: v1.ShortLinkSpec{Code: "eng/y"}},
	} {
		link := v1.ShortLink{Spec: c.spec}
		link.Namespace, link.Name = c.namespace, "refused"
		claim := &v1.CodeClaim{Spec: v1.CodeClaimSpec{Code: "eng", CodeMatching: c.matching, Link: v1.LinkReference{Namespace: "a"}}}
		err := newDependents([]v1.ShortLink{link}, nil).reasonToKeep(claim, client.ObjectKey{Namespace: c.recipient})
		if (err != nil) != c.kept {
			t.Errorf("%s gives %v, want kept to be %t", name, err, c.kept)
		}
	}
}

func TestReleaseSaysWhatItsArgumentsLack(t *testing.T) {
	for argument, want := range map[string]string{"--orphaned": "--older-than is required", "https://go.test/aa": "give its code"} {
		if _, err := clitest.RunOffline(t, NewCommand, "release", argument); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %q", argument, err, want)
		}
	}
}
