package main

import (
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

type options struct {
	runs                    int
	scenarios               []scenario
	compose, composeVersion string
}

func parseOptions() (o options, err error) {
	flag.IntVar(&o.runs, "runs", 7, "how many times to time each contender in each scenario")
	flag.Func("scenario", "run only these, of "+scenarioNames(), o.addScenarios)
	flag.StringVar(&o.compose, "compose", "docker-compose", "the Compose program")
	flag.StringVar(&o.composeVersion, "compose-version", "", "the version that it must be")
	flag.Parse()
	if o.runs < 1 || o.composeVersion == "" || flag.NArg() > 0 {
		return o, errors.New("want -compose-version, -runs of 1 or more, and no arguments")
	}
	if o.scenarios == nil {
		o.scenarios = scenarios
	}
	o.compose, err = findCompose(o.compose, o.composeVersion)
	return o, err
}

func scenarioNames() string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return strings.Join(names, ",")
}

func (o *options) addScenarios(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", name, scenarioNames())
		}
		o.scenarios = append(o.scenarios, scenarios[i])
	}
	return nil
}

// findCompose refuses other versions, which wait and lock differently.
func findCompose(program, want string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	got, err := composeVersion(path)
	if err != nil {
		return "", fmt.Errorf("ask %s for its version: %w", path, err)
	}
	if got != want {
		return "", fmt.Errorf("%s is version %s, and the targets are set against %s", path, got, want)
	}
	return filepath.Abs(path)
}

func composeVersion(path string) (string, error) {
	printed, err := exec.Command(path, "version", "--short").Output()
	version := strings.TrimPrefix(strings.TrimSpace(string(printed)), "v")
	// conda-forge's build calls itself "dev", but the record of its package is named NAME-VERSION-BUILD.
	const record = "docker-compose-"
	records, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "..", "conda-meta", record+"*.json"))
	if version == "dev" && len(records) == 1 {
		version, _, _ = strings.Cut(strings.TrimPrefix(filepath.Base(records[0]), record), "-")
	}
	return version, err
}
