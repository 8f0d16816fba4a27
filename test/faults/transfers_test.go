package faults_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/plugin"
)

// runTransfer runs the real command for one link. If killAt is not 0, the command is killed after that many
// writes, the last of which is carried out but not answered.
func (w *world) runTransfer(ctx context.Context, link v1.LinkReference, to string, settle time.Duration, killAt int) (killed bool, err error) {
	w.history.announceTransfer(link, to)
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	upstream, err := url.Parse(w.plane.Config.Host)
	Expect(err).NotTo(HaveOccurred())
	next, err := rest.TransportFor(w.plane.Config)
	Expect(err).NotTo(HaveOccurred())
	var writes atomic.Int32
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(upstream) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			response, err := next.RoundTrip(r)
			if err == nil && r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") && response.StatusCode < 300 && int(writes.Add(1)) == killAt {
				kill()
			}
			return response, err
		}),
	})
	defer proxy.Close()
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"proxy": {Server: proxy.URL}}, Contexts: map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy"}}, CurrentContext: "proxy",
	}, kubeconfig)).To(Succeed())

	command := plugin.NewCommand(genericiooptions.IOStreams{Out: io.Discard, ErrOut: io.Discard})
	command.SetArgs([]string{"transfer", link.Name, "-n", link.Namespace, "--to", to, "--yes", "--settle", settle.String(), "--timeout", "20s", "--kubeconfig", kubeconfig})
	err = command.ExecuteContext(ctx)
	w.trace.note("transfer of %s to %s ends after %d writes: %v", nameOf(link), to, writes.Load(), err)
	return ctx.Err() != nil, err
}

// transferLink moves a new link, whose codes other links may contend for. A cache freezes, the command is
// killed, and the owner edits the link in any way before and while it runs again.
func transferLink(ctx context.Context, w *world, rng *rand.Rand) string {
	order := rng.Perm(len(namespaces))
	owner, to := &user{world: w, namespace: namespaces[order[0]], rng: rand.New(rand.NewPCG(rng.Uint64(), 0)), serial: 1e6 + rng.IntN(1e9)}, namespaces[order[1]]
	id, spec := v1.LinkReference{Namespace: owner.namespace, Name: owner.newName()}, owner.newSpec()
	spec.Aliases, spec.RetiredCodes = append(spec.Aliases, id.Name+"/nested"), []string{id.Name + "-retired"}
	Expect(owner.create(ctx, id.Name, spec)).To(Succeed())
	w.history.awaitReason(ctx, id)
	freeze((*world).pods, false)(ctx, w, rng)
	if killed, _ := w.runTransfer(ctx, id, to, 200*time.Millisecond, 1+rng.IntN(8)); killed {
		w.trace.count(killedTransfers)
	}

	var editing sync.WaitGroup
	editing.Go(func() {
		defer GinkgoRecover()
		for range 3 {
			owner.act(ctx)
			time.Sleep(upTo(owner.rng, 100*time.Millisecond))
		}
	})
	_, err := w.runTransfer(ctx, id, to, 200*time.Millisecond, 0)
	editing.Wait()
	// The command may rightly refuse to go on, as when a neighbour now has a code under the link's. The way out
	// that it leaves an administrator is to delete the old link, and to run it again.
	if err != nil && w.isUnderWay(ctx, id) {
		Expect(client.IgnoreNotFound(w.client.Delete(ctx, &v1.ShortLink{ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name}}))).To(Succeed())
		_, err = w.runTransfer(ctx, id, to, 0, 0)
	}
	Expect(w.isUnderWay(ctx, id)).To(BeFalse(), "the transfer of %s cannot be finished: %v", nameOf(id), err)
	return fmt.Sprint(nameOf(id), " to ", to)
}

func (w *world) isUnderWay(ctx context.Context, link v1.LinkReference) bool {
	var claims v1.CodeClaimList
	Expect(w.client.List(ctx, &claims)).To(Succeed())
	return slices.ContainsFunc(claims.Items, func(claim v1.CodeClaim) bool { return sourceOf(&claim) != nil && sourceOf(&claim).Name == link.Name })
}

var _ = It("fails no visit in a transfer that is killed at any write and run again, while caches freeze and the owner edits", func(ctx context.Context) {
	// A cache never lags for as long as the transfer lets redirectors settle.
	const transfers, frozen, settle = 20, 500 * time.Millisecond, 4 * time.Second
	w := newWorld(ctx, uint64(intFromEnv("SHORTLINK_SEED", 1)))
	defer w.close()
	var over atomic.Bool
	var background, running sync.WaitGroup
	stop := func() { over.Store(true); background.Wait() }
	defer stop()

	var killed atomic.Int32
	for i := range transfers {
		running.Go(func() {
			defer GinkgoRecover()
			if w.transferUnderVisits(ctx, i+1, settle) {
				killed.Add(1)
			}
		})
	}
	background.Go(func() {
		for rng := w.rng("freezer"); !over.Load(); time.Sleep(frozen + 200*time.Millisecond) {
			for _, p := range w.pods() {
				l, _ := p.current()
				l.set(pick(rng, watched[:2]), frozen)
			}
		}
	})
	running.Wait()
	stop()
	Expect(killed.Load()).To(And(BeNumerically(">=", 10), BeNumerically("<", transfers)), "the last transfers must outlast their kill, or some write was never the last")

	w.heal()
	unsettled := w.awaitSettled(ctx)
	w.failOn(w.history.wrongAnswers(w.visits.all()))
	w.failOn(w.history.brokenPromises())
	w.failOn(unsettled)
	AddReportEntry("visits", w.trace.counts()[redirects])
})

// transferUnderVisits moves a link between two new namespaces while every redirector is asked for its codes.
func (w *world) transferUnderVisits(ctx context.Context, killAt int, settle time.Duration) (killed bool) {
	id, to := v1.LinkReference{Namespace: fmt.Sprint("from-", killAt), Name: "moving"}, fmt.Sprint("to-", killAt)
	for _, name := range []string{id.Namespace, to} {
		Expect(w.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	}
	owner := &user{world: w, namespace: id.Namespace, rng: w.rng(id.Namespace), names: []string{id.Name}}
	Expect(owner.create(ctx, id.Name, v1.ShortLinkSpec{Domain: stableDomain, Aliases: []string{to, to + "-team/nested"}, RetiredCodes: []string{to + "-retired"}})).To(Succeed())
	Eventually(w.history.reason).WithArguments(id).WithTimeout(time.Minute).Should(Equal(v1.ReasonGranted))
	codes := listed(owner.anyLink(ctx))
	visitAll := func() error {
		for _, p := range w.redirectors {
			for _, c := range codes {
				l, instance := p.current()
				if instance == nil {
					return fmt.Errorf("%s is not running", l.name)
				}
				if got, err := instance.Visit(codeIn(stableDomain, c).url()); !strings.Contains(got.Location, nameOf(id)) {
					return fmt.Errorf("%s answers %s with status %d (error %w)", l.name, c, got.Status, err)
				}
				w.trace.count(redirects)
			}
		}
		return nil
	}
	Eventually(visitAll).WithTimeout(time.Minute).Should(Succeed())

	var over atomic.Bool
	var visiting sync.WaitGroup
	defer visiting.Wait()
	defer over.Store(true)
	visiting.Go(func() {
		for ; !over.Load(); time.Sleep(50 * time.Millisecond) {
			if err := visitAll(); err != nil {
				w.visits.report(violation{noDrift, "during a transfer, " + err.Error(), append(slices.Clone(codes), nameOf(id), to+"/"+id.Name)})
			}
		}
	})
	killed, err := w.runTransfer(ctx, id, to, settle, killAt)
	Expect(killed || err == nil).To(BeTrue(), "%v", err)
	edited := owner.anyLink(ctx)
	if edited.UID != "" {
		Expect(change(func(_ *user, link *v1.ShortLink) { link.Spec.Aliases = append(link.Spec.Aliases, to+"-late") })(ctx, owner, edited)).To(Succeed())
	}
	Expect(w.runTransfer(ctx, id, to, settle, 0)).Error().NotTo(HaveOccurred())

	var successor v1.ShortLink
	Expect(w.client.Get(ctx, client.ObjectKey{Namespace: to, Name: id.Name}, &successor)).To(Succeed())
	Expect(listed(&successor)).To(ContainElements(codes))
	if edited.UID != "" {
		Expect(successor.Spec).To(And(HaveField("Target", edited.Spec.Target), HaveField("Aliases", ContainElement(to+"-late"))), "the edit is carried over")
	}
	Expect(owner.anyLink(ctx).UID).To(BeEmpty(), "the old link is deleted")
	var left v1.CodeClaimList
	Expect(w.client.List(ctx, &left, client.MatchingFields{"spec.link.namespace": id.Namespace})).To(Succeed())
	Expect(left.Items).To(BeEmpty())
	time.Sleep(time.Second) // The visits go on until every cache has seen the end.
	return killed
}

func sourceOf(claim *v1.CodeClaim) *v1.TransferSource {
	if claim == nil || claim.Spec.Transfer == nil {
		return nil
	}
	return claim.Spec.Transfer.From
}

// announceTransfer notes that an administrator moves a link, so that its claims may leave their namespace.
func (h *history) announceTransfer(link v1.LinkReference, to string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.transfers[link] = to
}

// checkTransfer says what is wrong with a claim's move to another namespace, or returns "".
func (h *history) checkTransfer(before, after revision[v1.CodeClaim]) string {
	was, is := &before.object.Spec, &after.object.Spec
	announced := false
	for link, to := range h.transfers {
		announced = announced || link.Namespace == was.Link.Namespace && to == is.Link.Namespace
	}
	switch source := sourceOf(after.object); {
	case !announced:
		return "in another namespace"
	case is.Origin != was.Origin || (is.Number == nil) != (was.Number == nil):
		return "and lost its origin or its number"
	case is.Transfer == nil || !slices.Contains(is.Transfer.FormerNamespaces, was.Link.Namespace):
		return "and left its clicks behind"
	case source != nil && (source.Name != was.Link.Name || h.transfers[was.Link] != is.Link.Namespace):
		return "from a link that nobody transferred"
	case source == nil && was.Link.Name != "" && h.wantedThroughout(before.object, before.at, after.at):
		return "while its holder wanted it, and with no link to serve meanwhile"
	}
	return ""
}

// transferredClaims counts the times that a claim moved to another namespace.
func (h *history) transferredClaims() int {
	return h.claimChanges(func(before, after v1.LinkReference) bool { return before.Namespace != after.Namespace })
}
