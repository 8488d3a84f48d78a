package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"shc/modules/platform/db"
	"shc/modules/platform/dial"
	"shc/modules/wire"
)

const postTimeout = 15 * time.Second

// post makes one attempt. An error is shc's own, and says nothing of the receiver.
func (s *Service) post(ctx context.Context, r receiver, id string, content wire.Notification) (*wire.Attempt, error) {
	client, err := s.client(ctx, r)
	if err != nil {
		return nil, err
	}
	request, err := s.request(ctx, r, "msg_"+id, content)
	if err != nil {
		return nil, err
	}
	delivery := &wire.Attempt{Time: db.Now(), Type: content.Type}
	reply, err := client.Do(request)
	if err != nil {
		delivery.Outcome = r.explain(err)
		return delivery, ctx.Err()
	}
	defer reply.Body.Close()
	delivery.Delivered, delivery.Outcome = reply.StatusCode/100 == 2, fmt.Sprintf("answered %d", reply.StatusCode)
	if reply.StatusCode/100 == 3 {
		delivery.Outcome += ", and redirects are not followed"
	}
	return delivery, nil
}

func (s *Service) client(ctx context.Context, r receiver) (*http.Client, error) {
	guard, err := s.guard(ctx, r)
	if err != nil {
		return nil, err
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: guard.Brief(), Timeout: postTimeout, CheckRedirect: stay}, nil
}

// request is signed as Standard Webhooks has it.
func (s *Service) request(ctx context.Context, r receiver, id string, content wire.Notification) (*http.Request, error) {
	var to endpoint
	plain, err := s.Sealer.Open(r.sealedFor(), r.Sealed)
	if err == nil {
		err = json.Unmarshal(plain, &to)
	}
	if err != nil {
		return nil, err
	}
	body, _ := json.Marshal(content) // plain data always encodes
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	now, signature := strconv.FormatInt(time.Now().Unix(), 10), hmac.New(sha256.New, to.Key)
	fmt.Fprintf(signature, "%s.%s.%s", id, now, body)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"shc"}, "Webhook-Id": {id}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(signature.Sum(nil))},
	}
	return request, nil
}

// explain leaves out the URL, and the addresses of the server and its resolver.
func (r receiver) explain(err error) string {
	if refused, ok := errors.AsType[dial.RefusedError](err); ok {
		refusal := privateRefusal(r.Tenant, refused)
		return refusal.Message + "; " + refusal.Next
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name could not be resolved"
	}
	if failed, ok := errors.AsType[*url.Error](err); ok && failed.Timeout() {
		return fmt.Sprint("no answer within ", postTimeout)
	} else if ok {
		err = failed.Err
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	return fmt.Sprintf("%.200s", err)
}
