package errs

import "slices"

// Entry describes one code. An audit event has only a title.
type Entry struct {
	Code    Code
	Title   string
	Meaning string
	// Hint says what to do next about any error of the code. An error that can say it better has its own.
	Hint string
}

// Catalogue lists every code, in the order of docs/errors.md.
func Catalogue() []Entry { return slices.Concat(failures, auditEvents) }

func (c Code) entry() Entry {
	for _, entries := range [][]Entry{failures, auditEvents} {
		if at := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Code == c }); at >= 0 {
			return entries[at]
		}
	}
	return Entry{Title: "Error", Hint: "look its code up in the manual of the server's release"}
}

// Title is the code's short name.
func (c Code) Title() string { return c.entry().Title }

// Hint is what to do next about an error that has no hint of its own.
func (c Code) Hint() string { return c.entry().Hint }
