package input

import (
	"os"
	"strings"

	"shc/modules/platform/errs"
)

// KeyIn reads a file that holds one key, beside any blank lines and comments. Its errors quote none of it.
func KeyIn(path string) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", errs.BadRequest.Newf("cannot read the key file %s: %v", path, errs.WithoutPath(err))
	}
	text, faults := Text(path, content)
	if faults != nil {
		return "", errs.BadRequest.Faults("the key file cannot be read", faults)
	}
	var words []string
	for line := range strings.Lines(string(Lines(text))) {
		key, _, _ := strings.Cut(line, "#")
		words = append(words, strings.Fields(key)...)
	}
	if len(words) != 1 || strings.ContainsFunc(words[0], func(r rune) bool { return r < '!' || r > '~' }) {
		return "", errs.BadRequest.Newf("%s does not hold one key, on a line of its own", path)
	}
	return words[0], nil
}
