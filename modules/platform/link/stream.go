package link

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// Stream is a connection that carries messages, or starts with some and goes on as plain bytes.
type Stream struct {
	net.Conn
	closeWrite, close func() error
	closed            atomic.Bool

	reading sync.Mutex
	reader  *bufio.Reader
}

func newStream(conn net.Conn, closeWrite, closeAll func() error) *Stream {
	return &Stream{Conn: conn, closeWrite: closeWrite, close: closeAll, reader: bufio.NewReader(conn)}
}

// muxed makes up for yamux, whose Close only ends the writing: it neither wakes a reader nor frees the other side's writer.
func muxed(conn *yamux.Stream) *Stream {
	s := newStream(conn, conn.Close, nil)
	s.close = func() error {
		err := errors.Join(conn.SetReadDeadline(time.Now()), conn.Close())
		go func() {
			s.reading.Lock()
			_ = conn.SetReadDeadline(time.Time{})
			s.reading.Unlock()
			_, _ = io.Copy(io.Discard, conn)
		}()
		return err
	}
	return s
}

func (s *Stream) Read(p []byte) (int, error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.closed.Load() {
		return 0, net.ErrClosed
	}
	return s.reader.Read(p)
}

// CloseWrite ends what this side sends.
func (s *Stream) CloseWrite() error { return s.closeWrite() }

// Close ends both directions.
func (s *Stream) Close() error {
	if s.closed.Swap(true) {
		return nil
	}
	return s.close()
}

// Send writes one message.
func (s *Stream) Send(message any) error {
	encoded, err := json.Marshal(message)
	if err == nil {
		_, err = s.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(encoded))), encoded...))
	}
	return err
}

// Receive reads one message of at most limit bytes.
func (s *Stream) Receive(into any, limit uint32) error {
	var length uint32
	if err := binary.Read(s, binary.BigEndian, &length); err != nil {
		return err
	} else if length > limit {
		return errors.New("the message is too long")
	}
	encoded := make([]byte, length)
	if _, err := io.ReadFull(s, encoded); err != nil {
		return err
	}
	return json.Unmarshal(encoded, into)
}

// Splice passes bytes both ways until conn has no more to send, and closes it.
func (s *Stream) Splice(conn net.Conn) {
	defer conn.Close()
	go func() {
		_, err := io.Copy(conn, s)
		if half, can := conn.(interface{ CloseWrite() error }); can && err == nil {
			_ = half.CloseWrite() // the other copy meets the same fault
		} else {
			_ = conn.Close()
		}
	}()
	_, _ = io.Copy(s, conn) // the reader finds its stream cut short
}
