package parsers

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/wire"
)

// replying answers a client's first call with a status and a body, and refuses the rest.
type replying struct {
	status int
	body   string
}

func (r *replying) RoundTrip(*http.Request) (*http.Response, error) {
	response := &http.Response{StatusCode: r.status, Body: io.NopCloser(strings.NewReader(r.body))}
	r.status, r.body = http.StatusNotFound, `{"code": "`+string(errs.NotFound)+`"}`
	return response, nil
}

// FuzzReplies takes a body for server-sent events, log lines, a command's frames and a problem.
func FuzzReplies(f *testing.F) {
	f.Add(": hello\n\nevent: deployment\ndata: {\"status\":\"running\"}\n\nevent: deployment\r\ndata: {\"status\":\r\ndata: \"succeeded\",\"ended_at\":\"2027-01-01T00:00:00Z\"}\r\n\r\n")
	f.Add("event: error\ndata: {\"code\":\"X404002APPNOF\",\"detail\":\"a\"}\n\n")
	f.Add(`{"service":"web","text":"a"}` + "\n" + `{"error":{"code":"X503003NODAWY","message":"b"}}`)
	f.Add(`{"stdout":"YQ=="}{"stderr":"Yg=="}{"exit_code":3}`)
	f.Fuzz(func(t *testing.T, body string) {
		answered := func(status int) *client.Client {
			return &client.Client{URL: "http://shc.test", Scope: spec.DefaultScope(), Transport: &replying{status, body}}
		}
		ended, unwatched := answered(http.StatusOK).Watch(t.Context(), "a", client.Watcher{Seen: func(wire.Deployment) {}, Lost: func() {}})
		if unwatched == nil && !ended.Finished() {
			t.Fatalf("the watch ended at %+v", ended)
		}
		unread := answered(http.StatusOK).Logs(t.Context(), "s", wire.LogQuery{}, func(wire.LogLine) error { return nil })
		process, err := answered(http.StatusOK).Exec(t.Context(), "s", wire.ExecRequest{})
		if err == nil {
			_, err = process.Wait(io.Discard, io.Discard)
		}
		_, refused := answered(http.StatusBadGateway).Whoami(t.Context())
		if refused == nil {
			t.Fatal("a refusal passed for an answer")
		}
		for _, err := range []error{unwatched, unread, err, refused} {
			if err != nil && errs.From(err, "none").Code == "none" && !strings.Contains(body, "none") {
				t.Fatalf("the failure has no code: %v", err)
			}
		}
	})
}
