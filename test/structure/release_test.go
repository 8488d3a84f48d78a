package structure

import (
	"os"
	"regexp"
	"testing"

	"shc/modules/wire"
)

func TestTheVersionIsTheChangelogsNewest(t *testing.T) {
	changelog, err := os.ReadFile("../../CHANGELOG.md")
	if err != nil {
		t.Fatal(err)
	}
	if newest := string(regexp.MustCompile(`(?m)^## (\d\S*)`).FindSubmatch(changelog)[1]); newest != wire.Release {
		t.Errorf("the changelog's newest release is %s, and Release in modules/wire/version.go is %s", newest, wire.Release)
	}
}
