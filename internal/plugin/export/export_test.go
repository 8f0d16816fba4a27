package export

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli"
	"github.com/shortlink-operator/shortlink/internal/plugin/cli/clitest"
)

// oneLinkCluster has the LinkDomain "default", and one link whose domain "gone" has been deleted.
type oneLinkCluster struct{ client.Client }

func (oneLinkCluster) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	switch list := list.(type) {
	case *v1.LinkDomainList:
		list.Items = []v1.LinkDomain{{ObjectMeta: metav1.ObjectMeta{Name: "default"}}}
	case *v1.ShortLinkList:
		list.Items = []v1.ShortLink{{ObjectMeta: metav1.ObjectMeta{Namespace: "docs", Name: "a"}, Spec: v1.ShortLinkSpec{Domain: "gone", Code: "a"}}}
	}
	return nil
}

func TestExportFailsForAnUnknownDomainThatMatchesNothing(t *testing.T) {
	for domain, want := range map[string][3]bool{"typo": {true, true, true}, "default": {}, "gone": {false, true, true}} {
		o := options{cluster: cli.NewCluster(&cobra.Command{}), domain: domain}
		for n, err := range []error{
			o.printLinks(t.Context(), oneLinkCluster{}, "docs", io.Discard, io.Discard),
			o.printClaims(t.Context(), oneLinkCluster{}, labels.Everything(), io.Discard, io.Discard),
			o.printDomains(t.Context(), oneLinkCluster{}, labels.Everything(), io.Discard, io.Discard),
		} {
			if (err != nil) != want[n] || err != nil && !strings.Contains(err.Error(), "no LinkDomain") {
				t.Errorf("%s, export %d: got %v", domain, n, err)
			}
		}
	}
}

func TestExportNamesMistakesInItsFlags(t *testing.T) {
	for command, want := range map[string]string{
		"export links.yaml":         "no arguments",
		"export -o wide":            "yaml, json or csv",
		"export --claims -o csv":    "only links",
		"export --claims --domains": "its own file",
		"export -l =(":              "--selector",
	} {
		if got, err := clitest.RunOffline(t, NewCommand, strings.Fields(command)...); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and %q, want %q", command, err, got, want)
		}
	}
}
