package operate

import (
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// cable carries connections to the world's PostgreSQL. One that is cut goes silent for good, and neither end is told.
type cable struct {
	url string

	mu        sync.Mutex
	unplugged bool
	cuts      []*atomic.Bool
	ends      []net.Conn
}

func layCable(t *testing.T, database string) *cable {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	c := &cable{url: strings.Replace(database, "127.0.0.1", listener.Addr().String(), 1)}
	t.Cleanup(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, end := range c.ends {
			end.Close()
		}
		listener.Close()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			c.connect(near)
		}
	}()
	return c
}

func (c *cable) connect(near net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.unplugged {
		near.Close()
		return
	}
	far, err := net.Dial("tcp", "127.0.0.1:5432")
	if err != nil {
		near.Close()
		return
	}
	cut := new(atomic.Bool)
	c.cuts, c.ends = append(c.cuts, cut), append(c.ends, near, far)
	go carry(near, far, cut)
	go carry(far, near, cut)
}

func carry(from, to net.Conn, cut *atomic.Bool) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if cut.Load() {
			return
		}
		if _, unsent := to.Write(buffer[:n]); err != nil || unsent != nil {
			to.Close()
			return
		}
	}
}

// cutFirst cuts only the connection that holds the lock.
func (c *cable) cutFirst() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cuts[0].Store(true)
}

// unplug cuts every connection, and refuses new ones until plug is called.
func (c *cable) unplug() (plug func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.unplugged = true
	for _, cut := range c.cuts {
		cut.Store(true)
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.unplugged = false
	}
}
