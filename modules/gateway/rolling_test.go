package gateway

import (
	"fmt"
	"net/http"
	"net/netip"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"shc/modules/wire"
)

func tableOfA(endpoints []string, hold bool) wire.RouteTable {
	return wire.RouteTable{Routes: []wire.Route{{Host: "a", Endpoints: endpoints, Hold: hold}}}
}

func TestADrainWaitsForRequestsLongerThanForStreams(t *testing.T) {
	begun, finish := make(chan struct{}), make(chan struct{})
	p := proxyOf(wire.Route{Host: "a", Endpoints: []string{app(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/events" {
			w.Header().Set("Content-Type", "text/event-stream")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			return
		}
		close(begun)
		<-finish
		fmt.Fprint(w, "old")
	})}})
	url, slow := start(t, p), make(chan string)
	stream := ask(t, url+"/events", "a", nil, nil)
	defer stream.Body.Close()
	go func() { slow <- text(t, url, "a", nil, nil) }()
	<-begun
	p.replace(tableOfA(named(t, "new"), false))
	if got := text(t, url, "a", nil, nil); got != "200 new /" {
		t.Errorf("meanwhile a request got %q", got)
	}
	drain := wire.Drain{Addresses: []string{"127.0.0.1"}, Requests: 20 * time.Millisecond}
	if drained, _ := p.drain(t.Context(), drain); drained.Left != 2 {
		t.Errorf("a short drain left %d, want the request and the stream", drained.Left)
	}
	close(finish)
	drain.Requests = time.Hour
	if drained, _ := p.drain(t.Context(), drain); drained.Left != 1 || <-slow != "200 old" {
		t.Errorf("a long drain left %d, want only the stream", drained.Left)
	}
}

func TestRequestsAreHeldUntilAReplicaComes(t *testing.T) {
	p := proxyOf(wire.Route{Host: "a", Hold: true})
	url := start(t, p)
	for want, next := range map[string]wire.RouteTable{"200 new /": tableOfA(named(t, "new"), false), "503 The app is not running.": tableOfA(nil, false)} {
		p.replace(tableOfA(nil, true))
		answer := make(chan string)
		go func() { answer <- text(t, url, "a", strings.NewReader("order"), nil) }()
		for waiting := int32(0); waiting == 0; runtime.Gosched() {
			if stored, _ := p.held.Load("a"); stored != nil {
				waiting = stored.(*atomic.Int32).Load()
			}
		}
		if p.replace(next); <-answer != want {
			t.Errorf("the held request did not get %q", want)
		}
	}
	impatient := proxyOf(wire.Route{Host: "a", Hold: true})
	impatient.holding = time.Millisecond
	if got := text(t, start(t, impatient), "a", nil, nil); !strings.HasPrefix(got, "503") {
		t.Errorf("after the longest hold, got %q", got)
	}
}

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	routes := &table{trusted: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/24"), netip.MustParsePrefix("127.0.0.1/32")}, loopback: netip.MustParseAddr("10.208.0.1")}
	for claim, want := range map[[2]string]string{
		{"192.0.2.9", "198.51.100.1"}:                        "192.0.2.9 http map[X-Forwarded-Host:[a]]",
		{"10.0.0.1", ""}:                                     "10.0.0.1 https map[X-Forwarded-Host:[a]]",
		{"10.0.0.1", "6.6.6.6, 192.0.2.9, 10.0.0.2"}:         "192.0.2.9, 10.0.0.2, 10.0.0.1 https map[X-Forwarded-Host:[a]]",
		{"10.0.0.1", "<script>, [2001:db8::1]:4711"}:         "2001:db8::1, 10.0.0.1 https map[X-Forwarded-Host:[a]]",
		{"10.208.0.1", "192.0.2.9, unknown,::ffff:10.0.0.7"}: "10.0.0.7, 127.0.0.1 https map[X-Forwarded-Host:[a]]",
	} {
		header := http.Header{"X-Forwarded-For": {claim[1]}, "X-Forwarded-Proto": {"HTTPS"}, "X-Forwarded-Port": {"443"}, "X-Forwarded-Host": {"b"}, "X_forwarded_for": {"6.6.6.6"}}
		routes.originOf(&http.Request{Host: "a", RemoteAddr: claim[0] + ":1", Header: header}).describe(header)
		chain, visitor, scheme := header.Get("X-Forwarded-For"), header.Get("X-Real-Ip"), header.Get("X-Forwarded-Proto")
		for _, own := range []string{"X-Forwarded-For", "X-Real-Ip", "X-Forwarded-Proto"} {
			header.Del(own)
		}
		if got := fmt.Sprint(chain, " ", scheme, " ", header); got != want || visitor != first(chain) {
			t.Errorf("from %q the app is told %q, and of the visitor %s; want %q", claim, got, visitor, want)
		}
	}
}
