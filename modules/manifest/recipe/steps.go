package recipe

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/parser"

	"shc/modules/bundle"
)

const (
	// Every source is given this folder, so that no variable can make a URL of it.
	contextTree = "context"
	// Each COPY --chmod and each here-document is a folder beside it.
	maxTrees = 64
)

var (
	plainOwner  = regexp.MustCompile(`^[\w.:${}-]+$`)
	takesScript = regexp.MustCompile(`[/ ]((ba|da|a|z)?sh|python[\d.]*)( |$)`)
	cacheMount  = regexp.MustCompile(`^--mount=(.*,)?type=cache(,|$)`)
)

func list(words []string) string {
	encoded, _ := json.Marshal(words) // text always encodes
	return string(encoded)
}

func (t *translation) refuseFlag(flag string) {
	t.refuse("%.100s needs BuildKit, which cannot be held to a tenant's limits; do without it, or build the image elsewhere", flag)
}

func (t *translation) run() {
	for _, flag := range t.node.Flags {
		if !cacheMount.MatchString(flag) && flag != "--network=default" { // a cache only saves time
			t.refuseFlag(flag)
		}
	}
	words := t.words()
	switch {
	case len(words) == 0:
		t.refuse("RUN needs a command")
	case t.node.Attributes["json"]:
		t.add(Line{before: "RUN " + list(words)})
	case len(t.node.Heredocs) > 0:
		t.add(Line{before: "RUN " + list(t.script(words[0]))})
	case strings.HasPrefix(words[0], "--"):
		t.refuse("%.100s is not a command", words[0])
	default:
		t.add(Line{before: "RUN " + words[0]})
	}
}

func contentOf(doc parser.Heredoc) string {
	if doc.Chomp {
		return parser.ChompHeredocContent(doc.Content)
	}
	return doc.Content
}

// script returns the command that runs a line with here-documents.
func (t *translation) script(command string) []string {
	if doc := parser.MustParseHeredoc(command); doc != nil {
		script := contentOf(t.node.Heredocs[0])
		if first, _, _ := strings.Cut(script, "\n"); strings.HasPrefix(first, "#!") {
			if !takesScript.MatchString(first) {
				t.refuse("a here-document can start a shell or Python with #!; for another program, write RUN PROGRAM <<EOF")
			}
			return append(strings.Fields(first[2:]), "-c", script)
		}
		command = script
	} else {
		for _, doc := range t.node.Heredocs {
			command += "\n" + contentOf(doc) + doc.Name
		}
	}
	return append(slices.Clone(t.stage().shell), command)
}

// copying is the flags of a COPY or an ADD.
type copying struct {
	owner, from string
	mode        uint32
}

func (t *translation) copyFlags(name string) (how copying) {
	for _, flag := range t.node.Flags {
		key, value, _ := strings.Cut(flag, "=")
		mode, notOctal := strconv.ParseUint(value, 8, 12)
		switch {
		case key == "--link": // it only changes what is cached
		case key == "--chown" && plainOwner.MatchString(value):
			how.owner = " " + flag
		case key == "--from" && name == "COPY" && value != "":
			how.from = value
		case key == "--chmod" && notOctal == nil && mode != 0 && !slices.ContainsFunc(t.node.Flags, func(f string) bool { return strings.HasPrefix(f, "--from") }):
			how.mode = uint32(mode)
		default:
			t.refuseFlag(flag)
		}
	}
	return how
}

func (t *translation) copy(name string) {
	how, words := t.copyFlags(name), t.words()
	if len(words) < 2 {
		t.refuse("%s needs a source and a destination", name)
		return
	}
	line, last := Line{before: name + how.owner + " "}, len(words)-1
	if to := words[last]; !strings.HasSuffix(to, "/") && (last > 1 || path.Base(to) == ".") { // BuildKit sees that it is a folder
		words[last] += "/"
	}
	if how.from != "" {
		if number, err := strconv.Atoi(how.from); err == nil && number >= 0 && number+2 < len(t.stages) {
			t.stage().uses, line.before = append(t.stage().uses, number+1), line.before+"--from="+stageAlias(number+1)
		} else {
			line, _ = t.source(Line{before: line.before + "--from="}, how.from)
		}
		line.after = " "
	} else {
		for i, source := range words[:last] {
			words[i] = t.sourcePath(name, source, how.mode)
		}
	}
	line.after += list(words)
	t.add(line)
}

// sourcePath returns where the builder finds one of a line's sources.
func (t *translation) sourcePath(name, source string, mode uint32) string {
	tree := fmt.Sprintf("%s-%d", contextTree, len(t.trees))
	if doc := parser.MustParseHeredoc(source); doc != nil && !t.node.Attributes["json"] {
		at := slices.IndexFunc(t.node.Heredocs, func(other parser.Heredoc) bool { return other.Name == doc.Name })
		if at < 0 || doc.Expand && strings.Contains(t.node.Heredocs[at].Content, "$") || strings.ContainsAny(doc.Name, "/.") {
			t.refuse("no variable is filled in in a copied here-document; give it a plain name in quotes, as in <<'EOF'")
			return source
		}
		t.addTree(tree, []bundle.File{{Path: doc.Name, Content: []byte(contentOf(t.node.Heredocs[at])), Permissions: mode}})
		return tree + "/" + doc.Name
	}
	if name == "ADD" && strings.Contains(source, "://") && mode == 0 {
		t.stage().downloads = append(t.stage().downloads, t.at("ADD fetches a URL from the node's own network, which only an operator may; use RUN with curl or wget"))
		return source
	}
	source = path.Clean("/" + source)
	if mode == 0 || t.contextTooLarge() {
		return contextTree + source
	}
	fixed, _, _ := strings.Cut(strings.NewReplacer("?", "*", "[", "*", "$", "*", `"`, "*").Replace(source[1:]), "*")
	var files []bundle.File
	for _, file := range t.context {
		if file.Permissions = mode; strings.HasPrefix(file.Path, fixed) {
			files = append(files, file)
		}
	}
	t.addTree(tree, files)
	return tree + source
}

func (t *translation) addTree(tree string, files []bundle.File) {
	if t.contextTooLarge() {
		return
	}
	t.trees[tree] = true
	t.Files = append(t.Files, bundle.File{Path: tree, Dir: true})
	for _, file := range files {
		file.Path = tree + "/" + file.Path
		t.Files = append(t.Files, file)
		t.size += len(file.Content)
	}
	if t.contextTooLarge() { // whichever stage it is in, since those after it get no folder
		t.stages[0].faults = append(t.stages[0].faults, t.at(fmt.Sprintf("with a copy for each here-document and each source of a --chmod, of which there may be %d, the context is too large", maxTrees-1)))
	}
}

func (t *translation) contextTooLarge() bool {
	return len(t.trees) > maxTrees || t.size > 2*bundle.MaxBytes || len(t.Files) > 4*bundle.MaxFiles
}
