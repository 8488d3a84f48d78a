// Package toolbox has the programs that run in containers of the shc image.
package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/bcrypt"

	"shc/modules/platform/disk"
	"shc/modules/platform/errs"
	"shc/modules/spec"
	"shc/modules/storage"
)

const helloPage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{{.Greeting}}</title>
<body style="font-family: system-ui; max-width: 36rem; margin: 20vh auto; padding: 0 1rem">
<h1>{{.Greeting}}</h1>
<p>This is the stack <code>{{.Stack}}</code>. Remove it with <code>shc uninstall {{.Stack}}</code>.</p>
`

// Hello returns the server of the built-in hello app.
func Hello() *cobra.Command {
	return &cobra.Command{Use: "hello", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		page := template.Must(template.New("hello").Parse(helloPage))
		words := struct{ Greeting, Stack string }{os.Getenv("GREETING"), os.Getenv("STACK")}
		web := &http.Server{Addr: ":8080", ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			cmd.Printf("%s %q\n", r.Method, r.URL.Path)
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_ = page.Execute(w, words) // the visitor has gone
		})}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		context.AfterFunc(ctx, func() { _ = web.Close() })
		cmd.Println("hello is listening on port 8080")
		if err := web.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	}}
}

// SyncFiles returns the program that writes a bundle's files into volumes. It reads a packed
// storage.SyncRequest, and prints a storage.SyncResult.
func SyncFiles() *cobra.Command {
	return &cobra.Command{Use: "sync-files", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		var request storage.SyncRequest
		packed, err := io.ReadAll(cmd.InOrStdin())
		if err := errors.Join(err, spec.Unpack(packed, &request)); err != nil {
			return err
		}
		result, err := request.Run()
		if err != nil {
			return err
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
	}}
}

// Folders returns the program that works on a storage provider's folders. It reads a storage.FolderRequest, and prints sizes.
func Folders() *cobra.Command {
	return &cobra.Command{Use: "folders", Hidden: true, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		var request storage.FolderRequest
		if err := json.NewDecoder(cmd.InOrStdin()).Decode(&request); err != nil {
			return err
		}
		sizes, err := request.Run()
		return cmp.Or(err, json.NewEncoder(cmd.OutOrStdout()).Encode(sizes))
	}}
}

// Fill returns the program that replaces a volume's files with those of a folder, or else of the archive on its input. It prints a storage.Filled.
func Fill() *cobra.Command {
	var noLinks bool
	cmd := &cobra.Command{Use: "fill VOLUME [FOLDER]", Hidden: true, Args: cobra.RangeArgs(1, 2), RunE: func(cmd *cobra.Command, args []string) (err error) {
		var filled storage.Filled
		switch {
		case len(args) == 2:
			filled, err = storage.FillFromFolder(args[0], args[1])
		case noLinks:
			filled, err = storage.FillWithoutLinks(args[0], cmd.InOrStdin())
		default:
			filled, err = storage.FillFromArchive(args[0], cmd.InOrStdin())
		}
		if err != nil {
			return errs.StepFailed.Newf("%v", err)
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(filled)
	}}
	cmd.Flags().BoolVar(&noLinks, "no-links", false, "refuse an archive that has a symbolic link")
	return cmd
}

// Pack returns the program that prints a volume's files as a tar.
func Pack() *cobra.Command {
	return &cobra.Command{Use: "pack VOLUME", Hidden: true, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		if err := storage.Pack(args[0], cmd.OutOrStdout()); err != nil {
			return errs.StepFailed.Newf("%v", err)
		}
		return nil
	}}
}

// Htpasswd returns the program with which built-in apps turn a generated password into a file of bcrypt hashes.
func Htpasswd() *cobra.Command {
	return &cobra.Command{Use: "htpasswd FILE", Hidden: true, Args: cobra.ExactArgs(1), RunE: func(_ *cobra.Command, args []string) error {
		hash, err := bcrypt.GenerateFromPassword([]byte(os.Getenv("PASSWORD")), bcrypt.DefaultCost)
		if err != nil {
			return err
		}
		return disk.Replace(args[0], fmt.Appendf(nil, "%s:%s\n", os.Getenv("USERNAME"), hash))
	}}
}
