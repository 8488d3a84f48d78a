package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type options struct {
	runs   int
	suites []suite
	// scenarios are those of the suite that raceStacks runs.
	scenarios               []scenario
	compose, composeVersion string
	traefik, traefikVersion string
}

func parseOptions() (o options, err error) {
	flag.IntVar(&o.runs, "runs", 7, "how many times to time each contender in each scenario")
	chosen := flag.String("scenario", strings.Join(usualNames(), ","), "which to run")
	flag.StringVar(&o.compose, "compose", "docker-compose", "the Compose program")
	flag.StringVar(&o.composeVersion, "compose-version", "", "the version that it must be")
	flag.StringVar(&o.traefik, "traefik", "traefik", "the Traefik program")
	flag.StringVar(&o.traefikVersion, "traefik-version", "", "the version that it must be")
	flag.Parse()
	if o.runs < 1 || o.composeVersion == "" || o.traefikVersion == "" || flag.NArg() > 0 {
		return o, errors.New("want -compose-version, -traefik-version, -runs of 1 or more, and no arguments")
	}
	if err := o.choose(strings.Split(*chosen, ",")); err != nil {
		return o, err
	}
	if o.compose, err = findPeer(o.compose, "docker-compose", o.composeVersion, "version", "--short"); err != nil {
		return o, err
	}
	o.traefik, err = findPeer(o.traefik, "traefik", o.traefikVersion, "version")
	return o, err
}

func usualNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	for _, s := range suites {
		if s.name != templatesName || os.Getenv("SHC_CORPUS") != "" {
			names = append(names, s.name)
		}
	}
	return names
}

func (o *options) choose(names []string) error {
	var stacks []string
	for _, name := range names {
		if !slices.Contains(usualNames(), name) {
			return fmt.Errorf("%q is not one of %s; %s needs SHC_CORPUS", name, strings.Join(usualNames(), ","), templatesName)
		} else if at := slices.IndexFunc(suites, func(s suite) bool { return s.name == name }); at >= 0 {
			o.suites = append(o.suites, suites[at])
		} else {
			stacks = append(stacks, name)
			o.scenarios = append(o.scenarios, scenarios[slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })])
		}
	}
	if stacks != nil {
		o.suites = slices.Insert(o.suites, 0, suite{strings.Join(stacks, ","), raceStacks})
	}
	return nil
}

// findPeer refuses other versions, which wait and lock differently.
func findPeer(program, name, want string, asking ...string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	printed, err := exec.Command(path, asking...).Output()
	if err != nil {
		return "", fmt.Errorf("ask %s for its version: %w", path, err)
	}
	// conda-forge's builds call themselves "dev", but the record of a package is named NAME-VERSION-BUILD.
	records, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "..", "conda-meta", name+"-"+want+"-*.json"))
	if words := strings.Fields(string(printed)); !slices.Contains(words, want) && !slices.Contains(words, "v"+want) && len(records) == 0 {
		return "", fmt.Errorf("the targets are set against version %s, and %s says:\n%s", want, path, printed)
	}
	return filepath.Abs(path)
}
