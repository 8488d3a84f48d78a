package narrate

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Door is a way in other than the command line, in whose words errors are written.
type Door struct {
	pick func(Wording) string
	// with joins a command to its flags.
	with string
}

// Console words commands as pages, and flags as the fields of forms.
func Console() Door { return Door{func(w Wording) string { return w.Console }, " and "} }

// MCP words commands as tools, and flags as their arguments.
func MCP() Door { return Door{func(w Wording) string { return w.MCP }, " with "} }

// API words commands as calls in the scope, and flags as fields. What the scope lacks stays a placeholder.
func API(scope spec.Scope) Door {
	tenant := "/api/v1/tenants/" + cmp.Or(scope.Tenant, "TENANT")
	paths := strings.NewReplacer("…", tenant+"/environments/"+cmp.Or(scope.Environment, "ENVIRONMENT"), " T/", " "+tenant+"/", " /", " /api/v1/")
	return Door{func(w Wording) string { return paths.Replace(w.API) }, " with "}
}

// A mention is a command, in backquotes or from a colon to the end of its clause; or else a flag.
// Quoted text and a Dockerfile's flags are matched too, so that they stay as they are.
var (
	mention     = regexp.MustCompile("(?:run:? )?`shc [^`]+`|(?:run)?: shc [^;,]+|" + `"(?:[^"\\]|\\.)*"|(?:ADD|COPY|RUN) --[a-z-]+|\B--[a-z][a-z-]*`)
	placeholder = regexp.MustCompile(`\{\d\}`)
)

// Reword returns a copy of err for those who come by the door.
func (d Door) Reword(err *errs.Error) *errs.Error {
	if err == nil {
		return nil
	}
	worded := *err
	if err.Code.Status() < 500 { // the others quote programs, which have flags of their own
		worded = *err.Masked(d.Words)
	}
	worded.Next, worded.Output = d.Words(err.Advice()), err.Output
	return &worded
}

// Words rewords one text.
func (d Door) Words(text string) string {
	return mention.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "--") {
			return cmp.Or(d.pick(Flags[found]), found)
		}
		lead, words := splitCommand(found)
		worded := d.command(words)
		switch {
		case worded == "":
			return found
		case strings.HasPrefix(lead, "run"):
			return "use " + worded
		case strings.HasPrefix(lead, ":"):
			return " " + worded
		}
		return worded
	})
}

// command gives nothing unless the door has the command and all of its flags.
func (d Door) command(words []string) string {
	name, rest := CommandName(words)
	args, flags := rest, []string(nil)
	for i, word := range rest {
		if strings.HasPrefix(word, "--") {
			args, flags = rest[:i], rest[i:]
			break
		}
	}
	wording := Commands[name]
	if name == "volume remove" && len(args) > 1 { // without the volume, it would advise deleting them all
		wording = Wording{API: wording.API + "?volume=" + url.QueryEscape(args[1])}
	}
	worded := placeholder.ReplaceAllStringFunc(d.pick(wording), func(place string) string {
		if at, _ := strconv.Atoi(place[1:2]); at <= len(args) {
			return args[at-1]
		}
		return "NAME"
	})
	for _, word := range flags {
		if !strings.HasPrefix(word, "--") {
			worded += " " + word
		} else if flag := d.pick(Flags[word]); flag != "" && d.pick(wording) != "" {
			worded += d.with + flag
		} else {
			return ""
		}
	}
	return worded
}

// splitCommand returns what leads up to a mention of a command, and its words after shc. Quoted text has none.
func splitCommand(found string) (lead string, words []string) {
	lead, line, _ := strings.Cut(found, "shc ")
	if strings.HasPrefix(lead, `"`) {
		return lead, nil
	}
	return lead, strings.Fields(strings.TrimSuffix(line, "`"))
}

// CommandName returns the longest key of Commands that the words start with, and the words after it.
func CommandName(words []string) (name string, rest []string) {
	for n := min(3, len(words)); n > 0; n-- {
		name = strings.Join(words[:n], " ")
		if _, known := Commands[name]; known {
			return name, words[n:]
		}
	}
	return "", words
}

// Mentions returns the words of each command that a text names, and the flags that stand alone in it.
func Mentions(text string) (commands [][]string, flags []string) {
	for _, found := range mention.FindAllString(text, -1) {
		if strings.HasPrefix(found, "--") {
			flags = append(flags, found)
		} else if _, words := splitCommand(found); len(words) > 0 {
			commands = append(commands, words)
		}
	}
	return commands, flags
}
