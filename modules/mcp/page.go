package mcp

import "shc/modules/wire"

const usualPage, largestPage = 25, 100

type paging struct {
	Offset int `json:"offset,omitempty" jsonschema:"The next_offset of the page before."`
	Limit  int `json:"limit,omitempty" jsonschema:"How many to return: 25 by default, and at most 100."`
}

type page[T any] struct {
	Items      []T `json:"items"`
	NextOffset int `json:"next_offset,omitempty" jsonschema:"Present if there are more."`
}

// within returns the number that was asked for, or the nearest that may be had.
func within(asked, usual, most int) int {
	if asked <= 0 {
		return usual
	}
	return min(asked, most)
}

func (p paging) size() int { return within(p.Limit, usualPage, largestPage) }

// query asks for one too many, which shows whether there is another page.
func (p paging) query() wire.Page { return wire.Page{Offset: p.Offset, Limit: p.size() + 1} }

func pageOf[From, To any](p paging, found []From, view func(From) To) page[To] {
	result := page[To]{Items: []To{}}
	if len(found) > p.size() {
		found, result.NextOffset = found[:p.size()], p.Offset+p.size()
	}
	for _, item := range found {
		result.Items = append(result.Items, view(item))
	}
	return result
}
