package structure

import (
	"fmt"
	"strings"
	"testing"

	"shc/modules/policy"
)

const supportHead = "<!-- Generated from modules/policy/table.go by `make docs`. -->\n" + `
# Compose support

Every field of a compose file, and what shc does with it. [Compose files](compose.md) has the rules that belong to no one field.

| Word | Means |
|---|---|
| taken | as under Compose |
| rewritten | it counts, in the way that the row says |
| no effect | it is accepted, and changes nothing |
| refused | the file is not deployed, and the error names the line |

The other columns say which values are refused, which need a [grant](compose.md#grants), and which are refused
[on Swarm](swarm.md#what-swarm-cannot-express). A row holds for the fields below it, and a short syntax counts as its long one.
Keys that start with ` + "`x-`" + ` have no effect.
`

func supportRow(field policy.Field) string {
	verdict := string(field.Verdict)
	if field.Detail != "" {
		verdict += ": " + field.Detail
	}
	path := strings.ReplaceAll(strings.Join(field.Path, "."), "*", "NAME")
	return fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", path, verdict, field.Limits, field.Grants, field.NotOnSwarm)
}

func TestComposeSupportIsCurrent(t *testing.T) {
	fields, err := policy.Fields()
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]string{}
	for _, field := range fields {
		if len(field.Path) == 1 {
			rows["top level"] += supportRow(field)
		} else {
			rows[field.Path[0]] += supportRow(field)
		}
	}
	page := supportHead
	for _, section := range []string{"Top level", "Services", "Networks", "Volumes", "Configs", "Secrets"} {
		page += "\n## " + section + "\n\n| Field | In shc | Refused | Needs the grant | Not on Swarm |\n|---|---|---|---|---|\n" + rows[strings.ToLower(section)]
		delete(rows, strings.ToLower(section))
	}
	if len(rows) > 0 {
		t.Errorf("these rows are in no section: %v", rows)
	}
	requireGenerated(t, "compose-support.md", page)
}
