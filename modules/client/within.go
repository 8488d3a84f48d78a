package client

import (
	"cmp"
	"context"
	"io"
	"net/http"
)

// Within returns a client of a handler in this process. The API sees its calls come from the address from.
func Within(api http.Handler, from, token string) *Client {
	return &Client{URL: "http://shc", Token: token, Transport: inProcess{api, from}}
}

type inProcess struct {
	api  http.Handler
	from string
}

func (t inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	// The caller's context has the values of the request that it serves, which a router would take for its own.
	ctx, hangUp := context.WithCancelCause(context.Background())
	body, sink := io.Pipe()
	detach := context.AfterFunc(request.Context(), func() {
		hangUp(context.Cause(request.Context()))
		sink.CloseWithError(context.Cause(request.Context()))
	})
	served := request.Clone(ctx)
	served.RemoteAddr, served.Body = t.from, cmp.Or(request.Body, io.ReadCloser(http.NoBody))
	w := &pipedReply{PipeWriter: sink, header: http.Header{}, begun: make(chan *http.Response, 1)}
	go func() {
		defer detach()
		defer sink.Close()
		defer served.Body.Close()
		t.api.ServeHTTP(w, served)
		w.WriteHeader(http.StatusOK)
	}()
	response := <-w.begun
	response.Body = pipedBody{body, hangUp}
	return response, nil
}

// pipedReply hands over the head as soon as it is written, so that a stream is read as it is made.
type pipedReply struct {
	*io.PipeWriter
	header http.Header
	begun  chan *http.Response
	sent   bool
}

func (w *pipedReply) Header() http.Header { return w.header }
func (w *pipedReply) Flush()              { w.WriteHeader(http.StatusOK) }

func (w *pipedReply) WriteHeader(status int) {
	if !w.sent {
		w.sent = true
		w.begun <- &http.Response{StatusCode: status, Status: http.StatusText(status), Header: w.header.Clone()}
	}
}

func (w *pipedReply) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(p)
}

type pipedBody struct {
	*io.PipeReader
	hangUp context.CancelCauseFunc
}

func (b pipedBody) Close() error {
	b.hangUp(nil)
	return b.PipeReader.Close()
}
