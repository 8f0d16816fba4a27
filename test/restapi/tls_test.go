package restapi_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"
)

var _ = It("serves TLS, and a renewed certificate without a restart", func(ctx context.Context) {
	dir := GinkgoT().TempDir()
	certFile, keyFile := filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	issue := func() *x509.CertPool {
		chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(keyFile, key, 0o600)).To(Succeed())
		Expect(os.WriteFile(certFile, chain, 0o600)).To(Succeed())
		roots, err := cert.NewPoolFromBytes(chain)
		Expect(err).NotTo(HaveOccurred())
		return roots
	}
	first := issue()
	secure := startAPI(ctx, "--tls-cert-file", certFile, "--tls-key-file", keyFile)
	ask := func(roots *x509.CertPool) (int, error) {
		client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
		response, err := client.Get("https://" + secure.address + "/urlshortener/v1/url/history")
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
	Expect(ask(first)).To(Equal(http.StatusUnauthorized))
	Eventually(ask).WithArguments(issue()).Should(Equal(http.StatusUnauthorized))
	Expect(ask(first)).Error().To(MatchError(ContainSubstring("certificate")))
})
