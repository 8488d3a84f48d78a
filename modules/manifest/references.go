package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// Outside finds what ${env:…} and ${file:…} stand for. A file's path is clean, and starts at the stack's folder.
type Outside struct {
	Env  func(name string) (string, error)
	File func(name string) ([]byte, error)
}

// ErrUnset is the error of an Outside that has no such variable.
var ErrUnset = errors.New("is not set")

const (
	maxReferences = 2000
	maxNesting    = 20
)

// Compose's own ${env:-DEFAULT} is for a var called env.
var referenceStart = regexp.MustCompile(`\$\$|\$\{(env|file):[^-?+]`)

// HasReference reports whether text may have a ${env:…} or a ${file:…}.
func HasReference(text []byte) bool {
	return slices.ContainsFunc(referenceStart.FindAllSubmatch(text, -1), func(match [][]byte) bool { return match[1] != nil })
}

// references fills in ${env:…} and ${file:…}.
type references struct {
	Outside
	// values has all that it has filled in, which count as secret.
	values  []string
	reading []string
	size    int
	depth   int
}

// endOf returns the length of the reference that text starts with, or -1 if it is not closed.
func endOf(text string) int {
	for i, open := 0, 0; i < len(text); i++ {
		if strings.HasPrefix(text[i:], "${") {
			open++
		} else if text[i] == '}' {
			if open--; open == 0 {
				return i + 1
			}
		}
	}
	return -1
}

// replace puts what stand gives for each reference's value in its place. Paths start at dir. With a nil stand
// the values themselves go there, and $${env:…} loses a dollar; otherwise that is left to Compose's interpolation.
func (r *references) replace(text, dir string, stand func(value string) string) (_ string, faults []string) {
	var out strings.Builder
	for r.size <= maxInterpolated {
		at := referenceStart.FindStringSubmatchIndex(text)
		if at == nil {
			return out.String() + text, faults
		}
		out.WriteString(text[:at[0]])
		if text = text[at[0]:]; at[2] < 0 {
			if escapes := strings.HasPrefix(text, "$${env:") || strings.HasPrefix(text, "$${file:"); stand != nil || !escapes {
				out.WriteByte('$')
			}
			out.WriteByte('$')
			text = text[2:]
			continue
		}
		end := endOf(text)
		if end < 0 {
			return "", append(faults, "has a ${env: or a ${file: that is not closed")
		}
		value, found := r.resolve(text[2:end-1], dir)
		if found != nil {
			value = Unknown
		}
		if faults, text = append(faults, found...), text[end:]; stand != nil {
			value = stand(value)
		}
		out.WriteString(value)
	}
	return "", append(faults, fmt.Sprintf("its references pass %d MiB, or %d in number", maxInterpolated>>20, maxReferences))
}

// resolve takes KIND:NAME, whose name may have references of its own.
func (r *references) resolve(reference, dir string) (value string, faults []string) {
	if r.size += maxInterpolated / maxReferences; r.depth >= maxNesting {
		return "", []string{fmt.Sprintf("its references are nested more than %d deep", maxNesting)}
	}
	r.depth++
	defer func() { r.depth-- }()
	kind, name, _ := strings.Cut(reference, ":")
	if name, faults = r.replace(name, dir, nil); faults != nil {
		return "", faults
	}
	if name = strings.TrimSpace(name); kind == "file" {
		value, faults = r.file(name, dir)
	} else {
		value, faults = r.env(name)
	}
	r.size, r.values = r.size+len(value), append(r.values, value)
	return value, faults
}

func (r *references) env(name string) (string, []string) {
	if !varName.MatchString(name) { // what follows a name may be meant as its default, and be a secret
		return "", []string{"has a ${env:…} that is not ${env:NAME}; it takes no default"}
	}
	value, err := r.Env(name)
	if err != nil {
		return "", []string{fmt.Sprintf("${env:%s} %v", name, err)}
	} else if fault := CheckValue(value); fault != "" {
		return "", []string{fmt.Sprintf("${env:%s} %s", name, fault)}
	}
	return value, nil
}

func (r *references) file(written, dir string) (string, []string) {
	name := path.Join(dir, written)
	if !isRelative(written) {
		return "", []string{fmt.Sprintf("${file:%.200s} must be a relative path", written)}
	} else if slices.Contains(r.reading, name) {
		return "", []string{fmt.Sprintf("the files go in a circle: %s → %s", strings.Join(r.reading, " → "), name)}
	}
	content, err := r.File(name)
	if err != nil {
		return "", []string{fmt.Sprintf("cannot read ${file:%.200s}: %v", written, errs.WithoutPath(err))}
	}
	r.size += len(content)
	decoded, unreadable := input.Text(name, content)
	if unreadable != nil {
		return "", []string{unreadable[0].String()}
	}
	text := string(decoded)
	if line := strings.TrimRight(text, " \t\r\n"); !strings.Contains(line, "\n") { // a password is saved with a line break, and used without
		text = line
	}
	r.reading = append(r.reading, name)
	defer func() { r.reading = r.reading[:len(r.reading)-1] }()
	text, faults := r.replace(text, path.Dir(name), nil)
	for i, fault := range faults {
		if !strings.HasPrefix(fault, "in ") {
			faults[i] = "in " + name + ": " + fault
		}
	}
	return text, faults
}

// outside takes a file from the bundle, and the rest from the request.
func (c *composing) outside(in Input) Outside {
	if in.Outside != nil {
		return *in.Outside
	}
	return Outside{
		Env: func(name string) (string, error) {
			if value, sent := in.Request.Env[name]; sent {
				return value, nil
			}
			return "", ErrUnset
		},
		File: func(name string) ([]byte, error) {
			if file, found := c.files.File(name); found && !file.Dir {
				c.consumed[name] = true
				return file.Content, nil
			} else if content, sent := in.Request.Files[name]; sent {
				return []byte(content), nil
			}
			return nil, fs.ErrNotExist
		},
	}
}
