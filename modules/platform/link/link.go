// Package link joins a server and an agent: a WebSocket, so that it passes whatever stands before the API; TLS
// inside it, in which each side knows the other by its key alone; and streams inside that, which only the server opens.
package link

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"math/big"
	"net"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
)

// Patience bounds a link's start, and how long a side may be silent before the link counts as lost.
const Patience = 10 * time.Second

// ErrOtherServer says that what answers at the address does not have the key that the agent was given.
var ErrOtherServer = errors.New("it is not the server that made the join token")

func configFor(key ed25519.PrivateKey) (*tls.Config, error) {
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{signed}, PrivateKey: key}}, MinVersion: tls.VersionTLS13,
		ClientAuth: tls.RequireAnyClientCert, SessionTicketsDisabled: true,
	}, err
}

func peerOf(state tls.ConnectionState) ed25519.PublicKey {
	key, _ := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey) // any other kind is nobody's
	return key
}

// Dial is the agent's side. It says nothing before the server has proved its key.
func Dial(ctx context.Context, url string, own ed25519.PrivateKey, server ed25519.PublicKey) (*Stream, error) {
	config, err := configFor(own)
	if err != nil {
		return nil, err
	}
	config.InsecureSkipVerify = true //nolint:gosec // the key is checked in place of a chain
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if !server.Equal(peerOf(state)) {
			return ErrOtherServer
		}
		return nil
	}
	starting, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	outer := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}  //nolint:gosec // the TLS inside is what protects
	socket, _, err := websocket.Dial(starting, url, &websocket.DialOptions{HTTPClient: &http.Client{Transport: outer}}) //nolint:bodyclose // the library closes it
	if err != nil {
		return nil, err
	}
	return shakeHands(starting, tls.Client(carry(ctx, socket), config))
}

// Accept is the server's side. It returns the key that the agent has proved, whoever that is.
func Accept(ctx context.Context, w http.ResponseWriter, r *http.Request, own ed25519.PrivateKey) (*Stream, ed25519.PublicKey, error) {
	config, err := configFor(own)
	if err != nil {
		return nil, nil, err
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil, nil, err
	}
	starting, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	secured := tls.Server(carry(ctx, socket), config)
	stream, err := shakeHands(starting, secured)
	if err != nil {
		return nil, nil, err
	}
	return stream, peerOf(secured.ConnectionState()), nil
}

// carrier closes at once, where a WebSocket would wait for a peer that may be gone.
type carrier struct {
	net.Conn
	socket *websocket.Conn
}

func carry(ctx context.Context, socket *websocket.Conn) net.Conn {
	return carrier{websocket.NetConn(ctx, socket, websocket.MessageBinary), socket}
}

func (c carrier) Close() error { return c.socket.CloseNow() }

func shakeHands(ctx context.Context, conn *tls.Conn) (*Stream, error) {
	if err := conn.HandshakeContext(ctx); err != nil {
		_ = conn.NetConn().Close() // the handshake's error says more
		return nil, err
	}
	return newStream(conn, conn.CloseWrite, conn.NetConn().Close), nil
}

// Session carries streams over one link.
type Session struct{ mux *yamux.Session }

func muxConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.KeepAliveInterval, config.ConnectionWriteTimeout, config.LogOutput = 2*time.Second, Patience, io.Discard
	config.MaxStreamWindowSize = 4 << 20
	config.StreamCloseTimeout = 0 // a command may run for hours after its input has ended
	return config
}

// Lead starts the server's side of a session. It ends if the agent opens a stream.
func Lead(link *Stream) *Session {
	mux, _ := yamux.Client(link, muxConfig()) // only a bad configuration fails
	go func() {
		_, _ = mux.Accept()
		_ = mux.Close()
	}()
	return &Session{mux}
}

// Follow serves each stream that the server opens, until the session or ctx ends.
func Follow(ctx context.Context, link *Stream, serve func(*Stream)) {
	mux, _ := yamux.Server(link, muxConfig()) // only a bad configuration fails
	defer mux.Close()
	for {
		accepted, err := mux.AcceptStreamWithContext(ctx)
		if err != nil {
			return
		}
		go func() {
			stream := muxed(accepted)
			defer stream.Close()
			serve(stream)
		}()
	}
}

// Open starts a stream.
func (s *Session) Open() (*Stream, error) {
	opened, err := s.mux.OpenStream()
	if err != nil {
		return nil, err
	}
	return muxed(opened), nil
}

// Ended closes when the link is lost.
func (s *Session) Ended() <-chan struct{} { return s.mux.CloseChan() }

// Close ends the session and its streams.
func (s *Session) Close() error { return s.mux.Close() }
