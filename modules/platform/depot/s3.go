package depot

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// An upload holds one part in memory, and S3 takes 10,000 parts.
const partSize = 64 << 20

const callTimeout = time.Minute

type bucket struct {
	client       *minio.Client
	name, prefix string
}

// openBucket reads s3://BUCKET[/PREFIX][?endpoint=URL&region=REGION].
func openBucket(location string) (Depot, error) {
	at, err := url.Parse(location)
	if err != nil || at.User != nil || at.Host == "" {
		return nil, errors.New("it is not s3://BUCKET[/PREFIX][?endpoint=URL&region=REGION]; the login goes in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	query := at.Query()
	endpoint, err := url.Parse(cmp.Or(query.Get("endpoint"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" || strings.Trim(endpoint.Path, "/") != "" {
		return nil, errors.New("its endpoint is not an address such as https://s3.example.com")
	}
	for name := range query {
		if name != "endpoint" && name != "region" {
			return nil, errors.New("it takes only endpoint and region after the ?, and not " + name)
		}
	}
	login := credentials.NewEnvAWS()
	if given, err := login.GetWithContext(nil); err != nil || given.SignerType.IsAnonymous() {
		return nil, errors.New("S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the server's environment")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{Creds: login, Secure: endpoint.Scheme == "https", Region: query.Get("region")})
	return bucket{client, at.Host, strings.Trim(at.Path, "/")}, err
}

func (b bucket) key(name string) string { return path.Join(b.prefix, name) }

func (b bucket) Put(ctx context.Context, name string, write func(io.Writer) error) error {
	from, to := io.Pipe()
	uploaded := make(chan error)
	go func() {
		_, err := b.client.PutObject(ctx, b.name, b.key(name), from, -1, minio.PutObjectOptions{PartSize: partSize, SendContentMd5: true})
		from.CloseWithError(cmp.Or(err, errors.New("the file has more parts than S3 takes")))
		uploaded <- err
	}()
	err := write(to)
	if err != nil { // the library takes some errors, such as an unexpected end, for the end
		to.CloseWithError(errors.New("the upload was given up"))
	}
	to.Close()
	return cmp.Or(err, <-uploaded)
}

func (b bucket) Open(ctx context.Context, name string) (io.ReadCloser, int64, error) {
	content, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.key(name), minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		err = fs.ErrNotExist
	}
	return content, info.Size, err
}

func (b bucket) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_ = b.client.RemoveIncompleteUpload(ctx, b.name, b.key(name)) // it needs a right that a login may lack
	return b.client.RemoveObject(ctx, b.name, b.key(name), minio.RemoveObjectOptions{})
}
