package upgrade_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	"github.com/shortlink-operator/shortlink/test/harness"
)

const timeout = 30 * time.Second

// direct uses no proxy.
var direct = &http.Client{Transport: &http.Transport{}, Timeout: timeout}

// callAPI sends a request to the replica's REST API, decodes the response into result, and returns its status.
func (r *replica) callAPI(method, suffix, key, body string, result any) int {
	req, err := http.NewRequest(method, "http://"+r.apiAddress+"/urlshortener/v1/url"+suffix, strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	if key != "" {
		req.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := direct.Do(req)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	Expect(json.NewDecoder(response.Body).Decode(result)).To(Succeed())
	return response.StatusCode
}

// shorten returns the short URL that a replica's REST API gives for a URL.
func (s *installation) shorten(r *replica, longURL string) string {
	var result struct {
		ID    string
		Error struct{ Message string }
	}
	status := r.callAPI(http.MethodPost, "?namespace="+teamNamespace, s.apiKey, fmt.Sprintf(`{"longUrl": %q}`, longURL), &result)
	Expect(status).To(Equal(http.StatusOK), "shortening with %s: %s", r.version.name, result.Error.Message)
	return result.ID
}

// apiLinks are the links that the REST API has made, in any stage.
type apiLinks []struct{ longURL, shortURL string }

// checkAndAdd shortens a new URL on each replica. Then every replica must give the same link for
// every URL so far, which it does only if it derives the same url-<digest> name from the URL.
func (links *apiLinks) checkAndAdd(ctx context.Context, s *installation) {
	for _, r := range s.replicas {
		longURL := fmt.Sprintf("%sshortened/%d?q=é", targetURL, len(*links))
		*links = append(*links, struct{ longURL, shortURL string }{longURL, s.shorten(r, longURL)})
	}
	for _, r := range s.replicas {
		for _, link := range *links {
			Expect(s.shorten(r, link.longURL)).To(Equal(link.shortURL), "%s, shortened again by %s", link.longURL, r.version.name)
			Eventually(r.visitor.Visiting(link.shortURL)).Should(harness.RedirectTo(strings.ReplaceAll(link.longURL, "é", "%C3%A9")))
		}
	}
	var names []string
	for _, link := range s.Links(ctx, teamNamespace) {
		if strings.HasPrefix(link.Spec.Target, targetURL+"shortened/") {
			names = append(names, link.Name)
		}
	}
	Expect(names).To(And(HaveLen(len(*links)), HaveEach(MatchRegexp(`^url-[0-9a-f]{32}$`))))
}
