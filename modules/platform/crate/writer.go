// Package crate streams named parts, of sizes not known beforehand, through tar, zstd and age.
// A part is a folder of numbered pieces, of which only the last is short. That is a stored format.
package crate

import (
	"archive/tar"
	"fmt"
	"io"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

const pieceSize = 4 << 20

func pieceName(part string, number int) string { return fmt.Sprintf("%s/%09d", part, number) }

// Writer adds parts to a crate.
type Writer struct {
	entries *tar.Writer
	piece   []byte
}

// Write makes a crate of what fill adds. If fill fails, the crate gets no end, and no Reader accepts it.
func Write(to io.Writer, key Key, fill func(*Writer) error) error {
	locked, err := age.Encrypt(to, key.identity.Recipient())
	if err != nil {
		return err
	}
	// With more than one, the encoder would go on writing after a failure has been returned.
	packed, err := zstd.NewWriter(locked, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return err
	}
	w := &Writer{tar.NewWriter(packed), make([]byte, 0, pieceSize)}
	if err := fill(w); err != nil {
		return err
	}
	for _, layer := range []io.Closer{w.entries, packed, locked} {
		if err := layer.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Part adds what write gives.
func (w *Writer) Part(name string, write func(io.Writer) error) error {
	part := &partWriter{Writer: w, name: name}
	if err := write(part); err != nil {
		return err
	}
	return part.flush()
}

// Bytes adds a part that is in memory.
func (w *Writer) Bytes(name string, content []byte) error {
	return w.Part(name, func(to io.Writer) error {
		_, err := to.Write(content)
		return err
	})
}

type partWriter struct {
	*Writer
	name   string
	pieces int
}

func (p *partWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		n := min(len(rest), pieceSize-len(p.piece))
		if p.piece, rest = append(p.piece, rest[:n]...), rest[n:]; len(p.piece) == pieceSize {
			if err := p.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(data), nil
}

func (p *partWriter) flush() error {
	err := p.entries.WriteHeader(&tar.Header{Name: pieceName(p.name, p.pieces), Mode: 0o600, Size: int64(len(p.piece)), ModTime: time.Now()})
	if err == nil {
		_, err = p.entries.Write(p.piece)
	}
	p.piece, p.pieces = p.piece[:0], p.pieces+1
	return err
}
