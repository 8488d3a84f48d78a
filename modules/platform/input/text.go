package input

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"shc/modules/platform/errs"
)

// ReadStart reads enough of a file to tell that it is too large.
func ReadStart(folder fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(folder, name); errors.Is(err, fs.ErrNotExist) {
		return nil, err
	} else if err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("it is no regular file, or a link that cannot be followed")
	}
	file, err := folder.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxBytes+1))
}

// Text decodes a file: UTF-8, or UTF-16 with a byte order mark.
func Text(name string, content []byte) ([]byte, []errs.Finding) {
	if len(content) > MaxBytes {
		return nil, []errs.Finding{{File: name, Message: fmt.Sprintf("is larger than %d MiB", MaxBytes>>20)}}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	number := 0
	for line := range bytes.Lines(text) {
		if number++; err != nil || !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, []errs.Finding{{File: name, Line: number, Message: "is not UTF-8 text; save the file as UTF-8"}}
		}
	}
	return text, nil
}

// Lines returns text with a line feed at the end of each line, whatever it was saved with.
func Lines(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}
