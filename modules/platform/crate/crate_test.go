package crate

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func packed(t *testing.T, sizes ...int) (Key, [][]byte, []byte) {
	t.Helper()
	key, err := NewKey()
	if err != nil {
		t.Fatal(err)
	}
	var crate bytes.Buffer
	parts := make([][]byte, len(sizes))
	err = Write(&crate, key, func(w *Writer) (err error) {
		for i, size := range sizes {
			parts[i] = make([]byte, size)
			_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(parts[i])
			err = errors.Join(err, w.Bytes(strconv.Itoa(i), parts[i]))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return key, parts, crate.Bytes()
}

func unpack(crate []byte, key Key, limit int64, want [][]byte) error {
	return Read(bytes.NewReader(crate), key, limit, func(r *Reader) error {
		for i, part := range want {
			if got, err := r.Bytes(strconv.Itoa(i), math.MaxInt32); err != nil {
				return err
			} else if !bytes.Equal(got, part) {
				return errors.New("part " + strconv.Itoa(i) + " differs")
			}
		}
		return r.End()
	})
}

func TestPartsComeBackAtEverySizeAroundAPiece(t *testing.T) {
	key, parts, crate := packed(t, 0, 1, pieceSize-1, pieceSize, pieceSize+1, 0)
	parsed, err := ParseKey(" " + key.String() + "\r\n")
	if err := errors.Join(err, unpack(crate, parsed, math.MaxInt64, parts)); err != nil {
		t.Fatal(err)
	}
}

func TestEveryFaultIsNamed(t *testing.T) {
	key, parts, crate := packed(t, 100, 200_000)
	other, _, _ := packed(t)
	check := func(what string, got, want error) {
		if !errors.Is(got, want) {
			t.Errorf("%s: got %v, want %v", what, got, want)
		}
	}
	check("another key", unpack(crate, other, math.MaxInt64, parts), ErrWrongKey)
	check("a low limit", unpack(crate, key, 100_000, parts), ErrTooLarge)
	check("a part too many", unpack(crate, key, math.MaxInt64, parts[:1]), ErrDamaged)
	check("a part too few", unpack(crate, key, math.MaxInt64, append(parts, nil)), ErrDamaged)
	check("a byte too many", unpack(append(bytes.Clone(crate), 0), key, math.MaxInt64, parts), ErrDamaged)
	for end := len(crate) - 1; end >= 0; end -= 1 + (len(crate)-end)/4 {
		check("cut at "+strconv.Itoa(end), unpack(crate[:end], key, math.MaxInt64, parts), ErrDamaged)
	}
	crate[len(crate)/2] ^= 1
	check("one bit", unpack(crate, key, math.MaxInt64, parts), ErrDamaged)
}

func TestAFailedWriteLeavesNoWholeCrate(t *testing.T) {
	key, parts, _ := packed(t, 100)
	var crate bytes.Buffer
	failure := errors.New("the source failed")
	if err := Write(&crate, key, func(w *Writer) error { return errors.Join(w.Bytes("0", parts[0]), failure) }); !errors.Is(err, failure) {
		t.Fatal(err)
	}
	if err := unpack(crate.Bytes(), key, math.MaxInt64, parts); !errors.Is(err, ErrDamaged) {
		t.Fatal(err)
	}
}
