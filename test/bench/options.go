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
	runs                    int
	scenarios               []scenario
	compose, composeVersion string
	traefik, traefikVersion string
	// proxies measures the gateway beside Traefik.
	proxies                                                      bool
	repos, templates, swarm, placement, tree, console, footprint bool
	// replacement measures the gateway while shc's binary is replaced.
	replacement bool
	backup      bool
}

func parseOptions() (o options, err error) {
	flag.IntVar(&o.runs, "runs", 7, "how many times to time each contender in each scenario")
	flag.Func("scenario", "run only these, of "+scenarioNames(), o.addScenarios)
	flag.StringVar(&o.compose, "compose", "docker-compose", "the Compose program")
	flag.StringVar(&o.composeVersion, "compose-version", "", "the version that it must be")
	flag.StringVar(&o.traefik, "traefik", "traefik", "the Traefik program")
	flag.StringVar(&o.traefikVersion, "traefik-version", "", "the version that it must be")
	flag.Parse()
	if o.runs < 1 || o.composeVersion == "" || o.traefikVersion == "" || flag.NArg() > 0 {
		return o, errors.New("want -compose-version, -traefik-version, -runs of 1 or more, and no arguments")
	}
	if o.scenarios == nil && !o.proxies && !o.repos && !o.templates && !o.swarm && !o.placement && !o.tree && !o.console && !o.footprint && !o.replacement && !o.backup {
		o.scenarios, o.proxies, o.repos, o.swarm, o.placement, o.tree = scenarios, true, true, true, true, true
		o.backup, o.replacement, o.footprint, o.console, o.templates = true, true, true, true, os.Getenv("SHC_CORPUS") != ""
	} else if o.templates && os.Getenv("SHC_CORPUS") == "" {
		return o, errors.New("the scenario templates needs SHC_CORPUS")
	}
	if o.compose, err = findPeer(o.compose, "docker-compose", o.composeVersion, "version", "--short"); err != nil {
		return o, err
	}
	o.traefik, err = findPeer(o.traefik, "traefik", o.traefikVersion, "version")
	return o, err
}

const proxiesName = "proxies"

func scenarioNames() string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return strings.Join(append(names, proxiesName, replacementName, reposName, templatesName, backupName, treeName, placementName, swarmName, footprintName, consoleName), ",")
}

func (o *options) addScenarios(names string) error {
	for name := range strings.SplitSeq(names, ",") {
		if other := map[string]*bool{backupName: &o.backup, proxiesName: &o.proxies, replacementName: &o.replacement, reposName: &o.repos, templatesName: &o.templates, treeName: &o.tree, placementName: &o.placement, swarmName: &o.swarm, footprintName: &o.footprint, consoleName: &o.console}[name]; other != nil {
			*other = true
			continue
		}
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("%q is not one of %s", name, scenarioNames())
		}
		o.scenarios = append(o.scenarios, scenarios[i])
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
