package upgrade_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
)

// checkImport deletes the team's links and claims, and imports a CSV export. The URLs must then answer as before.
func checkImport(ctx context.Context, s *installation, v version, export string, recorded recordedAnswers) {
	Expect(s.Client.DeleteAllOf(ctx, &v1.ShortLink{}, client.InNamespace(teamNamespace))).To(Succeed())
	// This link would take the team's code as soon as the claim is gone.
	Expect(s.Client.Delete(ctx, linkNamed(otherNamespace, "codetaken"))).To(Succeed())
	Expect(s.Client.DeleteAllOf(ctx, &v1.CodeClaim{}, client.MatchingFields{"spec.link.namespace": teamNamespace})).To(Succeed())
	for _, r := range s.replicas {
		Eventually(r.visitor.Visiting(goURL + "handbook")).ShouldNot(HaveField("Status", http.StatusFound))
	}

	file := filepath.Join(GinkgoT().TempDir(), "links.csv")
	Expect(os.WriteFile(file, []byte(export), 0o600)).To(Succeed())
	s.runPlugin(ctx, v, "import", file, "--apply")
	s.WaitAllReady(ctx, teamNamespace, timeout)

	// An export has no record of the codes that links once had, so those are unknown now.
	forgotten := regexp.MustCompile("^" + goURL + "(before|deleted|moved)")
	for req, want := range recorded.responses {
		if !forgotten.MatchString(req.url) {
			Eventually(s.replicas[0].ask).WithArguments(req).Should(Equal(want), "%v, after the import", req)
		}
	}
}
