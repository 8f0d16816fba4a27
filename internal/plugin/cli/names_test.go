package cli

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

func TestDifferentLinksGetDifferentValidNames(t *testing.T) {
	seen := map[string]bool{}
	for _, spec := range []v1.ShortLinkSpec{
		{Code: "docs"}, {Code: "Docs"}, {Code: "docs", Domain: "other"}, {Code: "a/b"}, {Code: "a-b"}, {Code: "🎉"}, {Code: "文档"},
		{Target: "https://example.com/?token=secret"}, {Target: "https://example.com/"}, {Target: "https://example.com/" + strings.Repeat("a/", 200)},
	} {
		name := LinkName(spec)
		if seen[name] || len(validation.IsDNS1123Label(name)) > 0 || strings.Contains(name, "secret") {
			t.Errorf("%+v is named %q, which is taken, invalid or reveals its query", spec, name)
		}
		seen[name] = true
	}
}
