package mcp

import (
	"log/slog"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestToolsSayWhatTheyCanDo(t *testing.T) {
	near, far := sdk.NewInMemoryTransports()
	if _, err := newServer(slog.New(slog.DiscardHandler)).Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	var changing []string
	for tool, err := range session.Tools(t.Context(), nil) {
		switch {
		case err != nil:
			t.Fatal(err)
		case *tool.Annotations.DestructiveHint:
			changing = append(changing, tool.Name+" destroys")
		case !tool.Annotations.ReadOnlyHint:
			changing = append(changing, tool.Name+" adds")
		}
	}
	if got, want := strings.Join(changing, ", "), "install adds, rollback destroys, uninstall destroys, upgrade destroys"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
