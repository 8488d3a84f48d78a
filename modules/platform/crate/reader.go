package crate

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

// What can be wrong with a crate.
var (
	ErrWrongKey = errors.New("it was made with another key")
	ErrDamaged  = errors.New("it is cut short or damaged")
	ErrTooLarge = errors.New("it is too large")
)

// Twice the window that Write uses.
const largestWindow = 16 << 20

// Reader takes a crate's parts in the order in which they were written.
type Reader struct {
	source  *source
	plain   *io.LimitedReader
	entries *tar.Reader
}

// source tells a failure to fetch the crate from a fault in it.
type source struct {
	from   io.Reader
	failed error
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.failed = err
	}
	return n, err
}

// Read opens a crate for use, and unpacks at most limit bytes. Only End shows that it is whole.
func Read(from io.Reader, key Key, limit int64, use func(*Reader) error) error {
	r := &Reader{source: &source{from: from}, plain: &io.LimitedReader{N: limit}}
	packed, err := age.Decrypt(r.source, key.identity)
	if _, other := errors.AsType[*age.NoIdentityMatchError](err); other {
		return ErrWrongKey
	} else if err != nil {
		return r.fault(err)
	}
	plain, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow))
	if err != nil {
		return err
	}
	defer plain.Close()
	r.plain.R, r.entries = plain, tar.NewReader(r.plain)
	return use(r)
}

func (r *Reader) fault(err error) error {
	switch {
	case r.source.failed != nil:
		return r.source.failed
	case r.plain.N <= 0:
		return ErrTooLarge
	}
	return fmt.Errorf("%w (%.120s)", ErrDamaged, err.Error())
}

// Part gives the next part, which must have that name, to read. What that leaves is skipped.
func (r *Reader) Part(name string, read func(io.Reader) error) error {
	part := &partReader{Reader: r, name: name}
	if err := part.next(); err != nil {
		return err
	}
	err := read(part)
	if part.failed != nil { // it explains whatever read made of it
		return part.failed
	} else if err == nil {
		_, err = io.Copy(io.Discard, part)
	}
	return err
}

// Bytes returns the next part, if it has at most limit bytes.
func (r *Reader) Bytes(name string, limit int64) (content []byte, _ error) {
	err := r.Part(name, func(from io.Reader) (err error) {
		if content, err = io.ReadAll(io.LimitReader(from, limit+1)); int64(len(content)) > limit {
			return ErrTooLarge
		}
		return err
	})
	return content, err
}

// End checks that no part is left, and that the crate ends where its maker ended it.
func (r *Reader) End() error {
	header, err := r.entries.Next()
	if err == nil {
		return r.fault(fmt.Errorf("%.60q follows the last part", header.Name))
	} else if !errors.Is(err, io.EOF) {
		return r.fault(err)
	}
	if _, err := io.Copy(io.Discard, r.plain); err != nil || r.plain.N <= 0 {
		return r.fault(err)
	}
	return nil
}

type partReader struct {
	*Reader
	name   string
	pieces int
	last   bool
	failed error
}

func (p *partReader) next() error {
	header, err := p.entries.Next()
	if want := pieceName(p.name, p.pieces); err == nil && (header.Name != want || header.Typeflag != tar.TypeReg || len(header.PAXRecords) > 0) {
		err = fmt.Errorf("%.60q stands where %s should", header.Name, want)
	}
	if err != nil {
		return p.fault(err)
	}
	p.pieces, p.last = p.pieces+1, header.Size < pieceSize
	return nil
}

func (p *partReader) Read(into []byte) (int, error) {
	for p.failed == nil {
		switch n, err := p.entries.Read(into); {
		case err != nil && !errors.Is(err, io.EOF):
			p.failed = p.fault(err)
		case n > 0 || err == nil:
			return n, nil
		case p.last:
			return 0, io.EOF
		default:
			p.failed = p.next()
		}
	}
	return 0, p.failed
}
