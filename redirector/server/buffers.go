package server

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

// fasthttp keeps the buffers of a request for the connection's next, and then for another connection.
// They only grow, to twenty times what was sent. So only some connections keep them, after ordinary requests.
const (
	keepingConnections = 256
	ordinaryBytes      = 4 << 10
	ordinaryHeaders    = 48
)

func keepsBuffers(ctx *fasthttp.RequestCtx) bool {
	if c, ok := ctx.Conn().(*conn); ok && !c.keepsBuffers {
		return false
	}
	request := &ctx.Request.Header
	headers := request.RawHeaders()
	return request.ContentLength() != chunked && // it may have trailers
		len(headers)+len(request.RequestURI()) <= ordinaryBytes &&
		len(ctx.Response.Header.PeekCanonical(bytesOf(fasthttp.HeaderLocation))) <= ordinaryBytes &&
		bytes.Count(headers, []byte{'\n'}) <= ordinaryHeaders
}

// dropBuffers frees them once the answer is written, which is when fasthttp closes a request's user values.
func dropBuffers(ctx *fasthttp.RequestCtx) { ctx.SetUserValue(dropper{}, dropper{ctx}) }

type dropper struct{ ctx *fasthttp.RequestCtx }

func (d dropper) Close() error {
	*d.ctx.URI() = fasthttp.URI{}
	d.ctx.Request.Header, d.ctx.Response.Header = fasthttp.RequestHeader{}, fasthttp.ResponseHeader{}
	return nil
}
