package cli

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"shc/modules/bundle"
	"shc/modules/cli/vars"
	"shc/modules/client"
	"shc/modules/platform/errs"
	"shc/modules/project"
	"shc/modules/wire"
)

// stackFlags fill a request. Only the server defaults and validates it.
type stackFlags struct {
	request                                wire.StackRequest
	vars, varFiles, secrets, scale, images []string
}

func (f *stackFlags) register(flags *pflag.FlagSet) {
	r := &f.request
	flags.StringArrayVar(&f.vars, "var", nil, "set a var, as `NAME=VALUE`; repeatable")
	flags.StringArrayVar(&f.varFiles, "var-file", nil, "read vars from a .yaml, .json or dotenv `file`; repeatable, and --var wins")
	flags.StringArrayVar(&f.secrets, "secret", nil, "give a var the value of one of the environment's secrets, as `VAR[=SECRET]`; repeatable")
	registerAppChoice(flags, &r.Repo, &r.Version)
	flags.StringArrayVar(&r.Hosts, "host", nil, "serve the app at `NAME[/PATH][=SERVICE[:PORT]]`; repeatable")
	flags.StringArrayVar(&r.Ports, "port", nil, "publish `N/tcp[=SERVICE:PORT]` on the node; repeatable")
	flags.StringArrayVar(&r.Integrate, "integrate", nil, "connect a plug to another stack, as `STACK[/SOCKET][:PLUG]`; repeatable")
	flags.StringArrayVar(&r.Segments, "segment", nil, "join a segment of a virtual network, as `NETWORK/SEGMENT[=SERVICE]`; repeatable")
	flags.StringVar(&r.Runtime, "runtime", "", "the runtime's `name`: compose, the default, or swarm")
	flags.StringArrayVar(&r.Nodes, "node", nil, "run a whole copy on the node of this `name`, or on Swarm keep to it; repeatable")
	flags.BoolFunc("ha", "on Swarm, run each stateless service on two nodes at least", func(text string) error {
		on, err := strconv.ParseBool(text)
		r.HA = &on
		return err
	})
	flags.StringArrayVar(&f.scale, "scale", nil, "set a service's replicas, as `SERVICE=N`; repeatable")
	flags.StringArrayVar(&f.images, "image", nil, "run a service from another image, as `SERVICE=IMAGE`; repeatable")
	flags.StringVar(&r.Disk, "disk", "", "the `size` of the stack's storage, such as 5GiB")
	flags.StringVar(&r.StorageProvider, "storage-provider", "", "the storage provider's `name`: local, nfs or shared")
	flags.StringArrayVar(&r.Allow, "allow", nil, "give a `grant`, such as privileged; repeatable, and for operators only")
	flags.BoolVar(&r.NoRollback, "no-rollback", false, "leave a failed deployment in place, to look at")
}

func (f *stackFlags) read() (req wire.StackRequest, err error) {
	req = f.request
	req.Scale = map[string]int{}
	for _, pair := range f.scale {
		service, count, _ := strings.Cut(pair, "=")
		if req.Scale[service], err = strconv.Atoi(count); err != nil {
			return req, errs.BadRequest.Newf("--scale %q is not SERVICE=N", pair)
		}
	}
	req.Images = map[string]string{}
	for _, pair := range f.images {
		service, image, _ := strings.Cut(pair, "=")
		if req.Images[service] = image; image == "" {
			return req, errs.BadRequest.Newf("--image %q is not SERVICE=IMAGE", pair)
		}
	}
	req.Secrets = map[string]string{}
	for _, pair := range f.secrets {
		name, secret, named := strings.Cut(pair, "=")
		if req.Secrets[name] = secret; !named {
			req.Secrets[name] = name
		}
	}
	req.Vars, err = vars.Read(f.varFiles, f.vars)
	return req, err
}

func (s *session) install() *cobra.Command {
	var flags stackFlags
	var imports []string
	var how changing
	cmd := s.command("install APP|./PATH", "Install an app of the catalogue, or a folder, as a stack; or add a VApp to one", func(ctx context.Context, args []string) error {
		req, err := flags.read()
		if err == nil {
			req.Imports, err = readImports(imports)
		}
		if err == nil {
			err = s.chooseSource(ctx, args[0], &req)
		}
		if err == nil {
			err = s.uploadImports(ctx, req.Imports)
		}
		if err != nil {
			return err
		}
		return suggestFolder("install", args[0], s.change(ctx, how, client.Install(req)))
	})
	flags.register(cmd.Flags())
	cmd.Flags().StringVar(&flags.request.Name, "stack", "", "the stack's `name` (default: the app's or the folder's; for a VApp, its parent's)")
	cmd.Flags().StringArrayVar(&imports, "import", nil, "fill a volume first, as `VOLUME=SOURCE`: a .tar, .tar.gz or .tgz to upload, or - for stdin; else a ./folder or /folder of the node; else a Docker volume; repeatable")
	cmd.Flags().BoolVar(&flags.request.SkipPostInstall, "skip-post-install", false, "do not run the post_install hook")
	how.registerPlanned(cmd, &flags.request.Timeout)
	return cmd
}

// chooseSource goes by the spelling alone, so that a folder never stands in for the app of its name.
func (s *session) chooseSource(ctx context.Context, source string, req *wire.StackRequest) error {
	if !strings.HasPrefix(source, ".") && !filepath.IsAbs(source) {
		req.App = source
		return nil
	}
	folder, err := filepath.Abs(source)
	if err != nil {
		return err
	}
	files, err := readFolder(folder, req)
	if err != nil {
		return err
	}
	req.Folder, req.Bundle = filepath.Base(folder), files.Digest()
	return s.server.Keep(ctx, files)
}

// openFolder confines reads to it: a link in someone else's app must not upload this user's files.
func openFolder(path string) (*os.Root, error) {
	folder, err := filepath.Abs(path)
	if err != nil || !isFolder(folder) {
		return nil, errs.InvalidBundle.Newf("%s is not a folder", path).Hint("name the folder that holds the compose file or app.yaml")
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, errs.InvalidBundle.Newf("cannot read the folder: %v", err)
	}
	return root, nil
}

// readFolder also gives the request what the folder's ${env:…} and ${file:…} stand for.
func readFolder(folder string, req *wire.StackRequest) (*bundle.Bundle, error) {
	root, err := openFolder(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	files, err := bundle.FromFS(root.FS())
	if err != nil {
		return nil, err
	}
	project.Referred(root.FS(), files, lookUpEnv, req)
	return files, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func suggestFolder(command, source string, err error) error {
	if errs.Is(err, errs.AppNotFound) && isFolder(source) {
		return errs.From(err, errs.AppNotFound).Hint("for the folder, write: shc %s ./%s", command, source)
	}
	return err
}
