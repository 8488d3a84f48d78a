package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)

// session is the part of git's protocol that a fetch takes.
type session interface {
	AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error)
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
}

// Git fetches the files of one commit. The caller ends ctx, which closes the connections.
// The library's own clone would dial past the guard, and unpack whatever it is sent.
func Git(ctx context.Context, req Request) (result Result, _ error) {
	remote, err := req.open(ctx, &result)
	if err != nil {
		return result, err
	}
	refs, err := remote.AdvertisedReferencesContext(ctx)
	if err != nil {
		return result, plainly(err)
	}
	for _, link := range refs.Capabilities.Get(capability.SymRef) {
		if branch, isHead := strings.CutPrefix(link, "HEAD:refs/heads/"); isHead {
			result.DefaultBranch = branch
		}
	}
	want, ref, err := choose(refs, req.Ref)
	if result.Revision = ref; err != nil || ref == req.Known {
		return result, err
	}
	reply, err := remote.UploadPack(ctx, want)
	if err != nil {
		return result, plainly(err)
	}
	defer reply.Close()
	pack, err := ReadAll(reply)
	if err != nil {
		return result, err
	}
	result.Files, result.Revision, err = checkOut(pack, ref, req.Subfolder)
	return result, err
}

func (req Request) open(ctx context.Context, result *Result) (session, error) {
	endpoint, err := transport.NewEndpoint(req.URL)
	switch {
	case err != nil:
		return nil, errors.New("it is not a git URL")
	case endpoint.Protocol == "ssh":
		return req.overSSH(ctx, endpoint, result)
	case endpoint.Protocol == "git":
		return req.toDaemon(ctx, endpoint)
	}
	client, err := req.httpClient(ctx)
	if err != nil {
		return nil, err
	}
	var auth transport.AuthMethod
	if req.User+req.Password != "" {
		auth = &githttp.BasicAuth{Username: cmp.Or(req.User, "git"), Password: req.Password}
	}
	endpoint.Path = strings.TrimSuffix(endpoint.Path, "/")
	return githttp.NewClient(client).NewUploadPackSession(endpoint, auth)
}

// plainly leaves out the page that a server sent with its refusal.
func plainly(err error) error {
	switch {
	case errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed):
		return errors.New("the server wants a login, or refuses this one")
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return errors.New("the server has no such repository, or hides it from this login")
	case errors.Is(err, transport.ErrEmptyRemoteRepository) || errors.Is(err, packp.ErrEmptyAdvRefs):
		return errors.New("the repository has no commits")
	}
	if _, garbled := errors.AsType[*packp.ErrUnexpectedData](err); garbled || errors.Is(err, pktline.ErrInvalidPktLen) {
		return errors.New("the server does not speak git's smart protocol there; for an archive, add --kind archive")
	}
	if unexpected, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		return unexpected.Err
	}
	return err
}

// choose returns what to ask for, and the commit's id or the start of it.
func choose(refs *packp.AdvRefs, ref string) (*packp.UploadPackRequest, string, error) {
	want := packp.NewUploadPackRequest()
	for _, offered := range []capability.Capability{capability.NoProgress, capability.OFSDelta} {
		if refs.Capabilities.Supports(offered) {
			_ = want.Capabilities.Set(offered) // it fails only for the wrong arguments
		}
	}
	tip, commit, found := tipOf(refs, ref)
	switch {
	case found:
	case ref == "":
		return nil, "", errors.New("the repository has no default branch; name one with --ref")
	case !commitID.MatchString(ref):
		return nil, "", fmt.Errorf("the repository has no branch or tag %.100q", ref)
	case len(ref) == 2*len(tip) && refs.Capabilities.Supports(capability.AllowReachableSHA1InWant):
		tip = plumbing.NewHash(ref)
		commit = tip
	default: // only the whole history has it
		maps.DeleteFunc(refs.References, func(name string, _ plumbing.Hash) bool {
			return !plumbing.ReferenceName(name).IsBranch() && !plumbing.ReferenceName(name).IsTag()
		})
		want.Wants = slices.Collect(maps.Values(refs.References))
		return want, strings.ToLower(ref), nil
	}
	if want.Wants = []plumbing.Hash{tip}; refs.Capabilities.Supports(capability.Shallow) {
		want.Depth = packp.DepthCommits(1)
		return want, commit.String(), want.Capabilities.Set(capability.Shallow)
	}
	return want, commit.String(), nil
}

// tipOf finds a ref as git does, except that a whole id is never taken for a name, which anyone who can push could give.
func tipOf(refs *packp.AdvRefs, ref string) (tip, commit plumbing.Hash, found bool) {
	if (ref == "" || ref == "HEAD") && refs.Head != nil {
		return *refs.Head, *refs.Head, true
	} else if plumbing.IsHash(ref) {
		return tip, commit, false
	}
	for _, name := range []string{ref, "refs/tags/" + ref, "refs/heads/" + ref} {
		if tip, found = refs.References[name]; found {
			return tip, cmp.Or(refs.Peeled[name], tip), true
		}
	}
	return tip, commit, false
}

// stream is a session with git-upload-pack itself.
type stream struct {
	io.Reader
	io.Writer
	// complaint returns what the program has said on its standard error.
	complaint func() string
}

func (s stream) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	err := refs.Decode(s)
	if errors.Is(err, packp.ErrEmptyInput) {
		return nil, fmt.Errorf("the server has no such repository, or hides it from this login: %.200s", s.complaint())
	} else if err == nil && refs.IsEmpty() {
		err = packp.ErrEmptyAdvRefs
	}
	return refs, err
}

func (s stream) UploadPack(_ context.Context, want *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	var request bytes.Buffer
	if err := cmp.Or(want.UploadRequest.Encode(&request), pktline.NewEncoder(&request).EncodeString("done\n")); err != nil {
		return nil, err
	}
	if _, err := request.WriteTo(s); err != nil {
		return nil, err
	}
	reply := packp.NewUploadPackResponse(want)
	return reply, reply.Decode(io.NopCloser(s))
}

func serverOf(endpoint *transport.Endpoint, usualPort int) string {
	return net.JoinHostPort(strings.Trim(endpoint.Host, "[]"), strconv.Itoa(cmp.Or(endpoint.Port, usualPort)))
}

func (req Request) toDaemon(ctx context.Context, endpoint *transport.Endpoint) (session, error) {
	server := serverOf(endpoint, 9418)
	conn, err := req.dial(ctx, server)
	if err != nil {
		return nil, err
	}
	request := packp.GitProtoRequest{RequestCommand: transport.UploadPackServiceName, Pathname: endpoint.Path, Host: server}
	return stream{conn, conn, func() string { return "it hung up" }}, request.Encode(conn)
}
