package server

import (
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// packageEnvFile is the EnvironmentFile of shc.service.
const packageEnvFile = "/etc/shc/server.env"

func registerEnvFile(flags *pflag.FlagSet) *string {
	return flags.String("env-file", packageEnvFile, "the `file` of the server's variables, over which flags and this shell's variables win")
}

// loadEnvFile sets each variable of the file that the process does not have.
func loadEnvFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for name, value := range parseEnvFile(string(text)) {
		if os.Getenv(name) == "" {
			if err := os.Setenv(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// parseEnvFile reads as systemd does. Readers of .env files would take a password's $ for a reference, and its # for a comment.
func parseEnvFile(text string) map[string]string {
	assignment := regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(?:'([^']*)'|"((?s:\\.|[^"\\])*)"|((?s:\\.|[^\n\\])*))`)
	inQuotes, bare := regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))"), regexp.MustCompile(`\\(?:\n|(.))`)
	values := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		values[match[1]] = match[2] + inQuotes.ReplaceAllString(match[3], "$1") + bare.ReplaceAllString(strings.TrimRight(match[4], " \t\r"), "$1")
	}
	return values
}
