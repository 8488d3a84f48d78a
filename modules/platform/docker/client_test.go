package docker

import (
	"context"
	"io"
	"net"
	"testing"
	"testing/synctest"
)

func TestAnEngineThatAcceptsAndSaysNothingIsUnreachable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := ConnectThrough(t.Context(), func(context.Context) (net.Conn, error) {
			ours, theirs := net.Pipe()
			go func() { _, _ = io.Copy(io.Discard, theirs) }()
			return ours, nil
		})
		if !IsUnreachable(err) {
			t.Fatalf("got %v", err)
		}
	})
}
