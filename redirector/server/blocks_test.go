package server

import (
	"bufio"
	"fmt"
	"net"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/shortlink-operator/shortlink/api/v1"
	"github.com/shortlink-operator/shortlink/internal/block"
)

// withBlocks serves links whose host has many blocked URLs. Each block also names a code and a host.
func withBlocks(n int) fixture {
	f := newFixture(v1.LinkDomainSpec{URL: "https://go.example.com"})
	f.grant("form", v1.ShortLinkSpec{Target: "https://forms.example.com/r?app=forms", SubpathTarget: "https://forms.example.com/sites/{path}"})
	var blocks []*v1.LinkBlock
	for i := range n {
		blocks = append(blocks, &v1.LinkBlock{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("report-", i)}, Spec: v1.LinkBlockSpec{
			Codes: []v1.BlockedCode{{Code: fmt.Sprint("bad-", i)}}, TargetHosts: []string{fmt.Sprintf("*.evil-%d.example", i)},
			TargetURLs: []string{fmt.Sprint("https://forms.example.com/r?app=forms&id=", i), fmt.Sprintf("https://forms.example.com/sites/fake-%d/*", i)},
		}})
	}
	f.index.Load().SetBlocks(block.NewSet(blocks))
	return f
}

var unblockedVisits = map[string]string{"plain": "/form", "query": "/form?utm_source=mail&id=good", "subpath": "/form/team/good"}

func TestBlocksMakeARedirectAllocateNoMore(t *testing.T) {
	allocations := func(f fixture, uri string) float64 {
		ctx := get(uri)
		return testing.AllocsPerRun(10, func() {
			ctx.Response.Reset()
			if f.answer(ctx) != redirected {
				t.Errorf("%s is not redirected", uri)
			}
		})
	}
	many, none := withBlocks(1000), withBlocks(0)
	for _, uri := range unblockedVisits {
		if got, want := allocations(many, uri), allocations(none, uri); got > want {
			t.Errorf("%s allocates %v times with blocks, and %v without", uri, got, want)
		}
	}
	for _, uri := range []string{"/form?id=999", "/form/fake-999/login", "/bad-999", "/bad-999/below"} {
		if many.answer(get(uri)) != blocked {
			t.Errorf("%s is not blocked", uri)
		}
	}
}

// BenchmarkBlocks gives the time of a redirect over loopback with 1,000 blocks, as a multiple of that with none.
// One server and one connection serve both, in turns of 20 requests.
func BenchmarkBlocks(b *testing.B) {
	for name, uri := range unblockedVisits {
		b.Run(name, func(b *testing.B) {
			f := withBlocks(1000)
			sets := [2]*block.Set{f.index.Load().Blocks(), nil}
			listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
			if err != nil {
				b.Fatal(err)
			}
			defer listener.Close()
			go func() { _ = f.Serve(listener) }()
			conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", listener.Addr().String())
			if err != nil {
				b.Fatal(err)
			}
			defer conn.Close()
			request, reader, response := []byte("GET "+uri+" HTTP/1.1\r\nHost: go.example.com\r\n\r\n"), bufio.NewReader(conn), &fasthttp.Response{}
			visit := func() {
				if _, err := conn.Write(request); err != nil || response.Read(reader) != nil || response.StatusCode() != fasthttp.StatusFound {
					b.Fatal(err, response.StatusCode())
				}
			}
			var took [2]time.Duration
			for b.Loop() {
				for i, set := range sets {
					f.index.Load().SetBlocks(set)
					visit() // The first visit after a change works out the code's standing again.
					start := time.Now()
					for range 20 {
						visit()
					}
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[0])/float64(took[1]), "times-none")
			b.ReportMetric(float64(took[0].Nanoseconds())/float64(20*b.N), "ns/op")
		})
	}
}
