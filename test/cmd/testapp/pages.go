package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"syscall"
	"time"
)

func servePages() {
	name, _ := os.Hostname()
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "served by ", name) })
	http.HandleFunc("/env/{name}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, os.Getenv(r.PathValue("name"))) })
	http.HandleFunc("/header/{name}", func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get(r.PathValue("name"))) })
	http.Handle("/file/", http.StripPrefix("/file", http.FileServer(http.Dir("/"))))
	http.HandleFunc("/slow/{time}", func(w http.ResponseWriter, r *http.Request) {
		pause, _ := time.ParseDuration(r.PathValue("time"))
		body, _ := io.ReadAll(r.Body)
		time.Sleep(pause)
		fmt.Fprint(w, "served by ", name, string(body))
	})
	http.HandleFunc("POST /append/{path...}", appendLine)
	http.HandleFunc("/events", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, "data: ", name, "\n\n")
		_ = http.NewResponseController(w).Flush() // the caller may be gone
		<-r.Context().Done()
	})
}

// appendLine adds the body to a file, and then answers with $WHO.
func appendLine(w http.ResponseWriter, r *http.Request) {
	line, unread := io.ReadAll(r.Body)
	file, err := os.OpenFile("/"+r.PathValue("path"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err == nil {
		_, err = file.Write(append(line, '\n'))
	}
	if err := errors.Join(unread, err, file.Close()); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprint(w, os.Getenv("WHO"))
}

// hold keeps the lock until the process ends.
func hold(path string) {
	file, err := syscall.Open(path, syscall.O_CREAT|syscall.O_RDWR, 0o644)
	if err == nil {
		err = syscall.Flock(file, syscall.LOCK_EX|syscall.LOCK_NB)
	}
	if err != nil {
		log.Fatal(err, os.WriteFile(path+".clash", []byte(err.Error()), 0o644))
	}
}

func serveUpstream(address string) {
	resolved, err := net.ResolveTCPAddr("tcp4", address)
	if err != nil {
		log.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: resolved.String()})
	http.Handle("/upstream/", http.StripPrefix("/upstream", proxy))
}
