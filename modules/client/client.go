// Package client is the Go client of the HTTP API.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"shc/modules/spec"
	"shc/modules/wire"
)

// Client calls one server with one token.
type Client struct {
	URL, Token string
}

func scoped(scope spec.Scope, rest string) string {
	return "/tenants/" + url.PathEscape(scope.Tenant) + "/environments/" + url.PathEscape(scope.Environment) + rest
}

func (c *Client) call(ctx context.Context, method, path string, body io.Reader, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+"/api/v1"+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode < http.StatusBadRequest {
		return json.NewDecoder(reply.Body).Decode(into)
	}
	var problem wire.Problem
	if err := json.NewDecoder(reply.Body).Decode(&problem); err != nil {
		return fmt.Errorf("the server answered %s", reply.Status)
	}
	return problem.Err()
}

// Upload stores a tar.gz, and returns its digest.
func (c *Client) Upload(ctx context.Context, scope spec.Scope, archive []byte) (string, error) {
	var stored wire.Bundle
	err := c.call(ctx, http.MethodPost, scoped(scope, "/bundles"), bytes.NewReader(archive), &stored)
	return stored.Digest, err
}

// Install returns when the deployment has ended.
func (c *Client) Install(ctx context.Context, scope spec.Scope, req wire.StackRequest) (wire.Deployment, error) {
	var deployment wire.Deployment
	body, err := json.Marshal(req)
	if err == nil {
		err = c.call(ctx, http.MethodPost, scoped(scope, "/stacks?wait=true"), bytes.NewReader(body), &deployment)
	}
	return deployment, err
}
