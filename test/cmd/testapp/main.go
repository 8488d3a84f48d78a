// Command testapp is the server inside the tests' image.
//
//	testapp [-port 8080] [-delay 1s] [-need HOST:PORT]   serve; -h lists more
//	testapp -get URL                                     exit 0 if the page answers 200
//	testapp -reach HOST:PORT...                          print those that accept
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

func main() {
	port := flag.String("port", "8080", "the port to serve")
	delay := flag.Duration("delay", 0, "how long to take before listening")
	need := flag.String("need", "", "an address that must accept at once, or the server crashes")
	get := flag.String("get", "", "print this page and exit")
	reach := flag.Bool("reach", false, "print the arguments that accept a connection, and exit")
	lock := flag.String("lock", "", "a file to hold while serving; if another process has it, write FILE.clash and crash")
	upstream := flag.String("upstream", "", "an address to resolve once, as nginx does, and to serve under /upstream/")
	flag.Parse()
	log.SetFlags(0)
	if *get != "" {
		fetch(*get)
		return
	}
	if *reach {
		printReachable(flag.Args())
		return
	}
	if *need != "" {
		if _, err := net.DialTimeout("tcp", *need, time.Second); err != nil {
			log.Fatalf("cannot reach %s", *need)
		}
	}
	time.Sleep(*delay)
	if *lock != "" {
		hold(*lock)
	}
	if *upstream != "" {
		serveUpstream(*upstream)
	}
	servePages()
	log.Println("listening on", *port)
	log.Fatal((&http.Server{Addr: ":" + *port, ReadHeaderTimeout: time.Minute}).ListenAndServe())
}

func fetch(url string) {
	reply, err := http.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	_, err = io.Copy(os.Stdout, reply.Body)
	if reply.Body.Close() != nil || err != nil || reply.StatusCode != http.StatusOK {
		log.Fatal(reply.Status)
	}
}

func printReachable(addresses []string) {
	var dialling sync.WaitGroup
	for _, address := range addresses {
		dialling.Go(func() {
			if _, err := net.DialTimeout("tcp", address, 2*time.Second); err == nil {
				fmt.Println(address)
			}
		})
	}
	dialling.Wait()
}
