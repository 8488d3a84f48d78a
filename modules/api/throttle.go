package api

import (
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	"shc/modules/auth"
	"shc/modules/platform/errs"
	"shc/modules/platform/limit"
)

const (
	// A change or a refusal is written to disk, and counts for this many reads.
	writeCost = 10
	// A tenant may save up this many seconds of calls.
	burstSeconds = 20
	// Each may be a stream, which holds connections to the engine.
	maxOpenCalls = 256
)

// limits keep one party's calls from using up the server. Operators have none.
type limits struct {
	// calls is by tenant, and nil if there is no limit.
	calls *limit.Rate
	open  *limit.Gate
	// strangers counts bad tokens and logins by address, and guesses the failed logins of each user.
	strangers, guesses *limit.Rate
	// hashing lets one password be checked at a time.
	hashing *limit.Gate
	// told keeps a flood from becoming a flood of audit events.
	told *limit.Rate
}

func newLimits(callsPerSecond int) limits {
	l := limits{
		open: limit.NewGate(maxOpenCalls), hashing: limit.NewGate(1),
		strangers: limit.NewRate(1, 64), guesses: limit.NewRate(1.0/60, 10), told: limit.NewRate(1.0/60, 1),
	}
	if callsPerSecond > 0 {
		l.calls = limit.NewRate(float64(callsPerSecond), callsPerSecond*burstSeconds)
	}
	return l
}

// addressOf believes no header. One IPv6 customer has a whole /64.
func addressOf(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	if address := peer.Addr().Unmap(); !address.Is6() {
		return address.String()
	}
	return netip.PrefixFrom(peer.Addr().WithZone(""), 64).Masked().String()
}

func (v *visit) tooMany(wait time.Duration, format string, args ...any) error {
	seconds := int(math.Ceil(wait.Seconds()))
	v.w.Header().Set("Retry-After", strconv.Itoa(seconds))
	return errs.RateLimited.Newf(format, args...).Hint("try again in %d s", seconds)
}

// throttle counts by tenant, since a tenant can make any number of tokens.
func (h *handlers) throttle(v *visit) (leave func(), err error) {
	if v.token.Role == auth.Operator {
		return func() {}, nil
	}
	ticket := h.limits.open.Join(v.token.Tenant)
	if ticket.Waited() {
		return ticket.Leave, v.tooMany(time.Second, "tenant %s has %d calls open", v.token.Tenant, maxOpenCalls)
	}
	cost := writeCost
	if v.r.Method == http.MethodGet {
		cost = 1
	}
	if h.limits.calls != nil {
		if wait := h.limits.calls.Take(v.token.Tenant, cost); wait > 0 {
			return ticket.Leave, v.tooMany(wait, "tenant %s is making calls too fast", v.token.Tenant)
		}
	}
	return ticket.Leave, nil
}

// throttleStranger never holds up a good token from the same address, which may be a proxy's.
func (h *handlers) throttleStranger(v *visit, guessed bool, refusal error) error {
	if wait := h.limits.strangers.Take(fmt.Sprint("token ", guessed, v.address), 1); wait > 0 {
		return v.tooMany(wait, "too many calls from %s have had no good token", v.address)
	}
	return refusal
}

func (h *handlers) throttleLogin(c caller) error {
	if wait := h.limits.strangers.Take("login "+c.address, 1); wait > 0 {
		return c.tooMany(wait, "too many logins have come from %s", c.address)
	}
	return nil
}
