package zone

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"shc/modules/stack"
	"shc/modules/wire"
)

type cloudRecord struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Name    string `json:"name"`
	Content string `json:"content"`
}

// cloud answers the four calls of Cloudflare's API that shc makes, in this process.
type cloud struct{ records []cloudRecord }

func (c *cloud) Do(r *http.Request) (*http.Response, error) {
	var result any
	switch query := r.URL.Query(); {
	case r.Header.Get("Authorization") != "Bearer token":
		return nil, fmt.Errorf("the token is %q", r.Header.Get("Authorization"))
	case strings.HasSuffix(r.URL.Path, "/zones"):
		result = []cloudRecord{{ID: "z", Name: "example.com"}}
	case r.Method == http.MethodGet:
		result = slices.DeleteFunc(slices.Clone(c.records), func(has cloudRecord) bool {
			return query.Has("name") && (has.Name != query.Get("name") || has.Type != query.Get("type")) || query.Has("content.exact") && has.Content != query.Get("content.exact")
		})
	case r.Method == http.MethodPost:
		made := cloudRecord{ID: fmt.Sprint(len(c.records))}
		err := json.NewDecoder(r.Body).Decode(&made)
		if made.Name += ".example.com"; err != nil {
			return nil, err
		}
		made.Content = strings.TrimSuffix(made.Content, ".")
		c.records, result = append(c.records, made), made
	case r.Method == http.MethodDelete:
		at := slices.IndexFunc(c.records, func(has cloudRecord) bool { return strings.HasSuffix(r.URL.Path, "/"+has.ID) })
		result, c.records = cloudRecord{ID: c.records[at].ID}, slices.Delete(c.records, at, at+1)
	}
	reply := httptest.NewRecorder()
	err := json.NewEncoder(reply).Encode(map[string]any{"success": true, "result": result, "result_info": map[string]int{"per_page": 100, "total_count": len(c.records)}})
	return reply.Result(), err
}

func TestCloudflareLosesOnlyWhatShcMade(t *testing.T) {
	for _, targets := range [][]string{{"192.0.2.7", "2001:db8::7"}, {"edge.example.net"}} {
		api := &cloud{[]cloudRecord{{"a", "A", "theirs.example.com", "203.0.113.1"}, {"b", "TXT", "shop.example.com", `"note"`}}}
		provider := newCloudflare("token")
		provider.HTTPClient = api
		if taken, err := provider.Taken(t.Context(), "example.com.", []string{"theirs.example.com", "shop.example.com"}); fmt.Sprint(taken, err) != "[theirs.example.com] <nil>" {
			t.Fatalf("taken: %v, %v", taken, err)
		}
		records := inZone(Zone{Name: "example.com", Settings: wire.ZoneSettings{Targets: targets}}.recordsFor(stack.Stack{}, "shop.example.com", Where{}))
		if _, err := provider.AppendRecords(t.Context(), "example.com.", records); err != nil || len(api.records) != 2+len(targets) {
			t.Fatalf("after the append: %v, %v", api.records, err)
		}
		api.records = append(api.records, cloudRecord{"c", "A", "shop.example.com", "203.0.113.2"})
		if _, err := provider.DeleteRecords(t.Context(), "example.com.", records); err != nil || len(api.records) != 3 || api.records[2].ID != "c" {
			t.Errorf("after the delete: %v, %v", api.records, err)
		}
	}
}
