package vars

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// readYAML goes by nodes, which keep 1.10 and 010 as they were typed.
func (f *file) readYAML(text []byte) {
	documents := yaml.NewDecoder(bytes.NewReader(text))
	for seen := false; ; {
		var document yaml.Node
		if err := documents.Decode(&document); err != nil {
			if !errors.Is(err, io.EOF) {
				f.yamlFault(err)
			}
			return
		}
		switch root := document.Content[0]; {
		case root.Kind == yaml.ScalarNode && root.Value == "":
		case root.Kind != yaml.MappingNode || seen:
			f.fault(root.Line, "", notMapping)
		default:
			seen = true
			for i := 0; i < len(root.Content); i += 2 {
				f.readPair(root.Content[i], root.Content[i+1])
			}
		}
	}
}

func (f *file) readPair(key, value *yaml.Node) {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	switch {
	case key.Kind != yaml.ScalarNode:
		f.fault(key.Line, "", notMapping)
	case value.Kind != yaml.ScalarNode || value.Tag == "!!null" && value.Value != "":
		f.fault(key.Line, key.Value, notScalar)
	case value.Style&yaml.TaggedStyle != 0 && value.Tag != "!!str" || value.Anchor != "" && value.Value == "":
		f.fault(key.Line, key.Value, "starts with ! or &, which YAML would drop; quote it")
	default:
		f.set(key.Line, key.Value, value.Value)
	}
}

// The parser gives its position only in its message, which may also quote a value that starts with *.
func (f *file) yamlFault(err error) {
	message, line := err.Error(), 1
	if found := regexp.MustCompile(`^.*line (\d+)(?:, column \d+)?: (.*)`).FindStringSubmatch(message); found != nil {
		line, _ = strconv.Atoi(found[1])
		message = found[2]
	}
	f.fault(line, "", regexp.MustCompile(`unknown anchor .*`).ReplaceAllString(message, "a value starts with *; quote it"))
}
