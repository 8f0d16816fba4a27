package server

import (
	"net/netip"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/shortlink-operator/shortlink/internal/route"
)

// healthCheck answers a load balancer that checks a pod by asking for "/" with the pod's address as the
// host, as that of GKE's Ingress does. It gets 200 while the redirector is ready.
type healthCheck struct{}

// isHealthCheck reports whether a request, for a host that no domain has, is such a check.
func isHealthCheck(req *request) bool {
	if req.path != "/" {
		return false
	}
	_, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(req.host, "["), "]"))
	return err == nil
}

// hasBareIPv6Host reports whether the host is an IPv6 address without brackets, which fasthttp refuses as malformed.
func hasBareIPv6Host(ctx *fasthttp.RequestCtx) bool {
	address, err := netip.ParseAddr(stringOf(ctx.Request.Header.Host()))
	return err == nil && address.Is6()
}

func (healthCheck) render(s *Server, ctx *fasthttp.RequestCtx, _ *route.Domain) outcome {
	setContentHeaders(ctx, "text/plain; charset=utf-8", noStore)
	if s.Ready() {
		ctx.SetBodyString("ok\n")
	} else {
		ctx.SetStatusCode(fasthttp.StatusServiceUnavailable)
		ctx.SetBodyString("stopping\n")
	}
	return pageShown
}
