package console

import (
	"strconv"

	"shc/modules/wire"
)

const pageSize = 50

// list is one page of a list. Its links are empty where there is no such page.
type list[T any] struct {
	Items          []T
	First, Last    int
	Previous, Next string
}

// wanted asks for one more than a page, to learn whether another follows.
func (v *visit) wanted() wire.Page {
	offset, _ := strconv.ParseUint(v.Value("offset"), 10, 30) // anything else is the first page
	return wire.Page{Offset: int(offset), Limit: pageSize + 1}
}

// listOf takes the reply to wanted.
func listOf[T any](v *visit, items []T) list[T] {
	offset := v.wanted().Offset
	shown := list[T]{Items: items[:min(len(items), pageSize)], First: offset + 1, Last: offset + min(len(items), pageSize)}
	if offset > 0 {
		shown.Previous = v.With("offset", strconv.Itoa(max(0, offset-pageSize)))
	}
	if len(items) > pageSize {
		shown.Next = v.With("offset", strconv.Itoa(offset+pageSize))
	}
	return shown
}

// partOf takes a whole list.
func partOf[T any](v *visit, all []T) list[T] { return listOf(v, v.wanted().Of(all)) }

// With is the page's query with one parameter changed.
func (v *visit) With(name, value string) string {
	query := v.r.URL.Query()
	query.Set(name, value)
	return "?" + query.Encode()
}
