package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/wire"
)

const maxProblem = 8 << 20

type call struct {
	method, path string
	query        url.Values
	// whole takes the place of path, for what is not under /api/v1.
	whole string
	// value is sent as JSON; without one, body is sent as it is.
	value       any
	body        io.Reader
	contentType string
	header      http.Header
	// duplex has a server that refuses the call answer without waiting for the body's end.
	duplex bool
	// change marks a call that starts a deployment.
	change bool
}

func path(segments ...string) string {
	var joined strings.Builder
	for _, segment := range segments {
		joined.WriteString("/" + url.PathEscape(segment))
	}
	return joined.String()
}

// with adds a parameter, unless its value is zero and so the server's to default.
func with[T comparable](query url.Values, name string, value T) url.Values {
	if query == nil {
		query = url.Values{}
	}
	if value != *new(T) {
		query.Set(name, fmt.Sprint(value))
	}
	return query
}

func (c *Client) newRequest(ctx context.Context, call call) (*http.Request, error) {
	if call.value != nil {
		encoded, err := json.Marshal(call.value)
		if err != nil {
			return nil, err
		}
		call.body, call.contentType = bytes.NewReader(encoded), "application/json"
	}
	request, err := http.NewRequestWithContext(ctx, call.method, c.URL+cmp.Or(call.whole, "/api/v1"+call.path), call.body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery, request.Close = call.query.Encode(), call.duplex
	maps.Copy(request.Header, call.header)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("User-Agent", wire.ClientAgent+wire.Release)
	if c.IdempotencyKey != "" && call.change {
		request.Header.Set("Idempotency-Key", c.IdempotencyKey)
	}
	if call.body != nil {
		request.Header.Set("Content-Type", call.contentType)
	}
	return request, nil
}

func (c *Client) send(ctx context.Context, call call) (*reply, error) {
	request, err := c.newRequest(ctx, call)
	if err != nil {
		return nil, err
	}
	transport := c.Transport
	if transport == nil {
		transport = http.DefaultTransport
	}
	response, err := transport.RoundTrip(request)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, unreachable(c.URL, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return &reply{response.Body, ctx, c.URL, response.StatusCode == http.StatusNoContent}, nil
}

func (c *Client) refusal(response *http.Response) *errs.Error {
	var problem wire.Problem
	if json.NewDecoder(io.LimitReader(response.Body, maxProblem)).Decode(&problem) == nil && problem.Code != "" {
		return problem.Err()
	}
	return notShc(c.URL, response)
}

// reply is the body of an accepted call.
type reply struct {
	io.ReadCloser
	ctx   context.Context
	url   string
	empty bool
}

// broken explains why the reply could not be read to its end.
func (r *reply) broken(err error) error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return errs.Unavailable.Newf("cannot read the reply of %s: %v", r.url, err).Hint("check that shc's API runs at that address")
}

func decode[T any](answer *reply, err error) (value T, _ error) {
	if err != nil {
		return value, err
	}
	defer answer.Close()
	body, err := io.ReadAll(answer) // to its end, so that the connection is used again
	if err == nil {
		err = json.Unmarshal(body, &value)
	}
	if err != nil {
		return value, answer.broken(err)
	}
	return value, nil
}
