package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

//go:embed templates assets
var files embed.FS

// page is what a handler answers with.
type page struct {
	template, redirect string
	status             int

	Title string
	// Notice says what a form has done, where the page would not show it.
	Notice string
	Data   any
}

// view is what a template is given.
type view struct {
	*visit
	*page
}

// Section is the entry of the menu that the page is under.
func (v *visit) Section() string {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, v.Base()+"/"), "/")
	return section
}

func (v *visit) Path() string { return v.r.URL.EscapedPath() }

// Every command of the binary would otherwise pay for the parsing.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions()).ParseFS(files, "templates/*.html"))
})

func render(name string, data any) ([]byte, error) {
	var text bytes.Buffer
	err := templates().ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}

func (v *visit) show(p *page) error {
	if p == nil {
		return nil
	} else if p.redirect != "" {
		http.Redirect(v.w, v.r, p.redirect, http.StatusSeeOther)
		return nil
	}
	text, err := render(p.template, view{v, p})
	if err == nil {
		sendHTML(v.w, cmp.Or(p.status, http.StatusOK), text)
	}
	return err
}

func sendHTML(w http.ResponseWriter, status int, text []byte) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(text) // the visitor may be gone
}

// assetVersion changes with any asset, so that browsers may keep each for good.
var assetVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // the pattern is well formed, and the files are in the binary
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum.Write(content)
	}
	return fmt.Sprintf("%.6x", sum.Sum(nil))
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == assetVersion() {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "assets/"+r.PathValue("name")) //nolint:gosec // these are the embedded files
}
