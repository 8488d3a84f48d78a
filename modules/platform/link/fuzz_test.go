package link

import (
	"bufio"
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzMessages(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x07{\"a\":1}\x00\x00\x00\x02[]"))
	f.Add([]byte("\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		const limit = 64
		stream := &Stream{reader: bufio.NewReader(bytes.NewReader(sent))}
		for message := new(json.RawMessage); stream.Receive(message, limit) == nil; {
			if len(*message) > limit || !bytes.Contains(sent, *message) {
				t.Fatalf("%q was received", *message)
			}
		}
	})
}
