package server

import (
	"bytes"

	"github.com/valyala/fasthttp"
)

// fasthttp reuses a request's buffers for the next request on the connection, and later for other
// connections. They never shrink, and can reach twenty times the size of what was sent. To bound
// memory, only a limited number of connections keep their buffers, and only after a request of
// ordinary size.
const (
	maxConnectionsWithBuffers = 256
	ordinaryBytes             = 4 << 10
	ordinaryHeaders           = 48
)

func keepsBuffers(ctx *fasthttp.RequestCtx) bool {
	if c, ok := ctx.Conn().(*conn); ok && !c.keepsBuffers {
		return false
	}
	request := &ctx.Request.Header
	headers := request.RawHeaders()
	return request.ContentLength() != chunked && // A chunked body may be followed by more headers.
		len(headers)+len(request.RequestURI()) <= ordinaryBytes &&
		len(ctx.Response.Header.PeekCanonical(bytesOf(fasthttp.HeaderLocation))) <= ordinaryBytes &&
		bytes.Count(headers, []byte{'\n'}) <= ordinaryHeaders
}

// dropBuffers frees a request's buffers once the response has been written. fasthttp has no hook
// for that moment, but it then calls Close on each of the request's user values.
func dropBuffers(ctx *fasthttp.RequestCtx) { ctx.SetUserValue(bufferDropper{}, bufferDropper{ctx}) }

type bufferDropper struct{ ctx *fasthttp.RequestCtx }

func (d bufferDropper) Close() error {
	*d.ctx.URI() = fasthttp.URI{}
	d.ctx.Request.Header, d.ctx.Response.Header = fasthttp.RequestHeader{}, fasthttp.ResponseHeader{}
	return nil
}
