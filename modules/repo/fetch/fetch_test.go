package fetch

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"shc/modules/platform/errs"
)

func zipped(t testing.TB, headers ...zip.FileHeader) []byte {
	t.Helper()
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, header := range headers {
		entry, err := writer.CreateRaw(&header)
		if err == nil {
			_, err = entry.Write(make([]byte, header.CompressedSize64))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestBadZipsAreRefused(t *testing.T) {
	for want, headers := range map[string][]zip.FileHeader{
		`"../up" is not a UTF-8 path inside`:  {{Name: "a/../../up"}},
		`"../../up" is not a UTF-8 path`:      {{Name: `..\..\up`}},
		`"/etc/passwd" is not a UTF-8 path`:   {{Name: "/etc/passwd"}},
		"a is in the repo twice":              {{Name: "a"}, {Name: "a/b"}},
		"passes 256 MiB or 100000 files at a": {{Name: "a", Method: zip.Deflate, UncompressedSize64: 1 << 40}},
		"passes 256 MiB or 100000 files at b": {{Name: "b", Method: zip.Deflate, UncompressedSize64: 1 << 63}},
		`"longer" is damaged`:                 {{Name: "longer", CompressedSize64: 100}},
		"cannot read shorter: unexpected EOF": {{Name: "shorter", UncompressedSize64: 100}},
	} {
		if _, err := Unpack(zipped(t, headers...), Request{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestZipsOfWindowsAndMacOSHoldTheSameFiles(t *testing.T) {
	clean, _ := Unpack(zipped(t, zip.FileHeader{Name: "wiki/app.yaml"}), Request{})
	for _, headers := range [][]zip.FileHeader{
		{{Name: `wiki\`}, {Name: `wiki\app.yaml`}},
		{{Name: "wiki/app.yaml"}, {Name: "wiki/._app.yaml"}, {Name: "__MACOSX/wiki/._app.yaml"}},
	} {
		if got, err := Unpack(zipped(t, headers...), Request{}); err != nil || got.Files.Digest() != clean.Files.Digest() {
			t.Errorf("%v: got %v, %v", headers[0].Name, got.Files, err)
		}
	}
}

// packOf makes a pack of one object, from the bytes of its header.
func packOf(header, content []byte) []byte {
	pack := bytes.NewBuffer(append([]byte("PACK\x00\x00\x00\x02\x00\x00\x00\x01"), header...))
	zipper := zlib.NewWriter(pack)
	_, _ = io.Copy(zipper, bytes.NewReader(content))
	_ = zipper.Close()
	return append(pack.Bytes(), make([]byte, 20)...)
}

func TestAPackIsMeasuredBeforeItIsUnpacked(t *testing.T) {
	const blob, refDelta, more = 3 << 4, 7 << 4, 0x80
	delta := func(result uint64) []byte {
		sizes := binary.AppendUvarint([]byte{1}, result)
		return packOf(append([]byte{refDelta | byte(len(sizes))}, make([]byte, 20)...), sizes)
	}
	for name, c := range map[string]struct {
		pack     []byte
		tooLarge bool
	}{
		"a small blob":  {packOf([]byte{blob | 2}, []byte("hi")), false},
		"a small delta": {delta(1 << 20), false},
		"a huge blob":   {packOf(binary.AppendUvarint([]byte{more | blob}, 1<<30), nil), true},
		"a huge delta":  {delta(1 << 40), true},
	} {
		if err := measure(c.pack); errs.Is(err, errs.TooLarge) != c.tooLarge || (err != nil) != c.tooLarge {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
