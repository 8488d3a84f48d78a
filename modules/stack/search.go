package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
	"shc/modules/spec"
	"shc/modules/wire"
)

// Search returns the page of an environment's stacks that the query selects, by name.
func (s *Store) Search(ctx context.Context, scope spec.Scope, q wire.StackQuery) (rows []Stack, err error) {
	query, words := within(s.db.Read(ctx), scope).Model(&Stack{}).Order("name"), strings.Fields(strings.ToLower(q.Search))
	if len(words) == 0 && q.Socket == "" {
		err = db.Page(query, q.Offset, q.Limit).Find(&rows).Error
		return rows, err
	}
	names, err := matching(query, words, q)
	if err != nil {
		return nil, err
	}
	return s.Named(ctx, scope, q.Of(names))
}

// Named returns the stacks that have those names.
func (s *Store) Named(ctx context.Context, scope spec.Scope, names []string) ([]Stack, error) {
	return db.Among[Stack](within(s.db.Read(ctx), scope).Order("name"), "name", names)
}

// Exporting returns the stacks that have metrics targets, and perhaps a few others.
func (s *Store) Exporting(ctx context.Context, scope spec.Scope) (rows []Stack, err error) {
	err = within(s.db.Read(ctx), scope).Where(mentions("exporters")).Order("name").Find(&rows).Error
	return rows, err
}

// mentions only rules out summaries that lack the key or value, since the databases share no way to look inside one.
func mentions(word string) clause.Like {
	return clause.Like{Column: "summary", Value: `%"` + word + `"%`}
}

// matching returns names up to the page's end.
func matching(query *gorm.DB, words []string, q wire.StackQuery) (names []string, _ error) {
	for _, word := range words {
		query = query.Where("name || ' ' || app || ' ' || summary LIKE ?", "%"+word+"%")
	}
	if q.Socket != "" {
		query = query.Where(mentions("sockets"))
	}
	rows, err := query.Select("name", "app", "summary").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && !q.Within(len(names)) && rows.Next() {
		var c candidate
		var matches bool
		if err = rows.Scan(&c.name, &c.app, &c.summary); err == nil {
			matches, err = c.matches(words, q.Socket)
		}
		if matches {
			names = append(names, c.name)
		}
	}
	return names, cmp.Or(err, rows.Err())
}

type candidate struct {
	name, app string
	summary   []byte
}

func (c candidate) matches(words []string, socket string) (bool, error) {
	text := c.name + " " + c.app
	lacks := func(word string) bool { return !strings.Contains(text, word) }
	if socket == "" && !slices.ContainsFunc(words, lacks) {
		return true, nil
	}
	var summary Summary
	err := json.Unmarshal(c.summary, &summary)
	for _, route := range summary.Routes {
		host, _, _ := strings.Cut(route, "/")
		text += " " + host
	}
	offers := socket == "" || slices.ContainsFunc(summary.Sockets, func(s wire.Socket) bool { return s.Interface == socket })
	return offers && !slices.ContainsFunc(words, lacks), err
}
