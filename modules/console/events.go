package console

import (
	"context"
	"encoding/json"
	"fmt"

	"shc/modules/platform/batch"
	"shc/modules/platform/errs"
)

// events is a reply of server-sent events, each of whose data is one JSON value.
type events struct{ w *batch.Writer }

func (e events) send(name string, data any) error {
	encoded, err := json.Marshal(data)
	if err == nil {
		_, err = fmt.Fprintf(e.w, "event: %s\ndata: %s\n\n", name, encoded)
	}
	return err
}

// sendParts sends elements that replace those of the same ids.
func (e events) sendParts(template string, data any) error {
	text, err := render(template, data)
	if err != nil {
		return err
	}
	return e.send("parts", string(text))
}

// stream ends with the event "end", whose data says what went wrong, unless the browser should connect again.
func (v *visit) stream(follow func(context.Context, events) error) (*page, error) {
	ctx, cancel := context.WithCancel(v.ctx)
	defer cancel()
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold the events back
	sent := events{batch.New(batch.Reply{ResponseWriter: v.w})}
	defer sent.w.Flush() //nolint:errcheck // the visitor may be gone
	err := sent.send("begin", "")
	if err == nil {
		err = follow(ctx, sent)
	}
	switch {
	case err == nil:
		_ = sent.send("end", "") // the visitor may be gone
	case ctx.Err() == nil && !errs.Is(err, errs.Unavailable) && !errs.Is(err, errs.RateLimited):
		_ = sent.send("end", capital(v.coded(err).Message)+".")
	}
	return nil, nil
}
