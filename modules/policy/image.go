package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"shc/modules/platform/errs"
)

// RegistryName returns a registry's name as image references spell it.
func RegistryName(text string) (string, error) {
	name := strings.ToLower(strings.TrimSuffix(text, "/"))
	if name == "index.docker.io" {
		name = "docker.io"
	}
	if named, err := reference.ParseNormalizedNamed(name + "/a/b"); err != nil || reference.Domain(named) != name {
		// It is not quoted, since it may hold a password.
		return "", errs.BadRequest.Newf("a registry is named as in an image's name, such as registry.example.com:5000, with no scheme or path")
	}
	return name, nil
}

// MatchesImage reports whether one of the patterns, in which * stands for any text, matches the
// image: in its short or full spelling, with or without its tag.
func MatchesImage(patterns []string, image reference.Named) bool {
	spellings := []string{image.String(), image.Name(), reference.FamiliarString(image), reference.FamiliarName(image)}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		whole, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$") // it fails on what is not UTF-8, as no image is
		return err == nil && slices.ContainsFunc(spellings, whole.MatchString)
	})
}
