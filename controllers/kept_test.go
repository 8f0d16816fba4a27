package controllers

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/watch"
)

// docs/security.md gives this bound, from which administrators work out their quotas.
func TestAStubTakesAtMost12kB(t *testing.T) {
	longest := strings.Repeat("😀", v1.MaxCodeLength)
	for _, length := range []int{4, 16, 32, 64, 128} {
		for retired := range 65 {
			link := &v1.ShortLink{
				ObjectMeta: metav1.ObjectMeta{Namespace: strings.Repeat("n", 63), Name: strings.Repeat("n", 253)},
				Spec:       v1.ShortLinkSpec{Code: longest}, Status: v1.ShortLinkStatus{Code: longest},
			}
			for i := range retired {
				link.Spec.RetiredCodes = append(link.Spec.RetiredCodes, fmt.Sprintf("%0*d", length, i))
			}
			if bytes := linkBytes(watch.LinkStub(link, codeBytes(link))); bytes > 12_000 {
				t.Errorf("with %d retired codes of %d characters, the stub takes %d bytes", retired, length, bytes)
			}
		}
	}
}
