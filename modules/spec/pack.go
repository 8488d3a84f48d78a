package spec

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
)

// FileHolder is a value with files in it, whose contents may be large.
type FileHolder interface {
	// FileLists returns the lists in an order that never changes. It first copies what the value
	// shares with others, so that a list can be replaced.
	FileLists() []*[]File
}

const lengthBytes = 4

// Pack encodes a line of JSON, then each file's length and content. Inside the JSON, contents would take many times their size in memory.
func Pack[T any, P interface {
	*T
	FileHolder
}](value T) ([]byte, error) {
	parts := [][]byte{nil, []byte("\n")}
	for _, list := range P(&value).FileLists() {
		*list = slices.Clone(*list)
		for i, file := range *list {
			parts = append(parts, binary.BigEndian.AppendUint32(nil, uint32(len(file.Content))), file.Content)
			(*list)[i].Content = nil
		}
	}
	var err error
	parts[0], err = json.Marshal(value)
	return slices.Concat(parts...), err
}

// Unpack decodes what Pack made. The files' contents are parts of packed.
func Unpack(packed []byte, into FileHolder) error {
	head, rest, apart := bytes.Cut(packed, []byte("\n"))
	if err := json.Unmarshal(head, into); err != nil || !apart { // 0.1.0 stored the contents in the JSON
		return err
	}
	for _, list := range into.FileLists() {
		for i := range *list {
			if len(rest) < lengthBytes || int(binary.BigEndian.Uint32(rest)) > len(rest)-lengthBytes {
				return errors.New("the packed files end early")
			}
			end := lengthBytes + int(binary.BigEndian.Uint32(rest))
			(*list)[i].Content, rest = rest[lengthBytes:end:end], rest[end:]
		}
	}
	return nil
}
