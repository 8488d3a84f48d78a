package gitpush

import (
	"bytes"
	"io"
	"net/url"
)

// GitHub sends its JSON as a form's one field unless told otherwise, and Gitea can.
const formStart = "payload="

// payload passes on that field's value as the form arrives, since a stranger's body is never held whole.
type payload struct {
	to io.Writer
	// skip is what is left of formStart, and held the start of an escape that the last write cut.
	skip int
	held []byte
}

func newPayload(to io.Writer) *payload { return &payload{to: to, skip: len(formStart)} }

func (p *payload) Write(written []byte) (int, error) {
	skipped := min(p.skip, len(written))
	text := append(p.held, written[skipped:]...) //nolint:gocritic // held is replaced below
	whole := len(text)
	if cut := bytes.LastIndexByte(text, '%'); cut >= 0 && cut > whole-len("%00") {
		whole = cut
	}
	if value, err := url.QueryUnescape(string(text[:whole])); err == nil { // else it is no form
		_, _ = io.WriteString(p.to, value) // a hash or a buffer takes all
	} else {
		_, _ = p.to.Write(text[:whole])
	}
	p.skip, p.held = p.skip-skipped, bytes.Clone(text[whole:])
	return len(written), nil
}
