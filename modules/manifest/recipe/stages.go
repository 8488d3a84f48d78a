package recipe

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/distribution/reference"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
	"github.com/moby/buildkit/frontend/dockerfile/shell"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/spec"
)

// Each is a container, and the library copies a stage's arguments for each.
const maxInstructions = 1000

// Line is one instruction.
type Line struct {
	// At has the instruction as it was written for its Message. It is zero for one that shc added.
	At errs.Finding

	before, image, after string
	// marks is set on the LABEL that follows each FROM.
	marks bool
}

type stage struct {
	name  string
	lines []Line
	// uses are the earlier stages that it starts or copies from.
	uses   []int
	shell  []string
	ports  []uint16
	values values
	// args are the words of its ARG lines, and of those of the stages that it starts from.
	args []string
	// faults and downloads count only if the stage is built.
	faults, downloads []errs.Finding
}

// translation restates a Dockerfile for the classic builder, which alone can cap a build's memory and put it behind the firewall.
type translation struct {
	*Recipe
	file    string
	lexer   *shell.Lex
	context []bundle.File
	// stages starts with what comes before the first FROM.
	stages []*stage
	node   *parser.Node
	// trees are the folders of Files that have been filled.
	trees map[string]bool
	size  int
	// sizes bounds each variable's value, and expanded all that the engine fills in.
	sizes               map[string]int
	expanded, wordCount int
	overLimit           bool
}

// Builds run on the server's own node.
func platformArgs() map[string]string {
	args := map[string]string{}
	for _, side := range []string{"BUILD", "TARGET"} {
		args[side+"PLATFORM"], args[side+"OS"], args[side+"ARCH"] = "linux/"+runtime.GOARCH, "linux", runtime.GOARCH
	}
	return args
}

func translate(file string, text []byte, context []bundle.File, req Request) (*Recipe, []errs.Finding) {
	parsed, err := parser.Parse(bytes.NewReader(text))
	if err != nil {
		fault := errs.Finding{File: file, Message: err.Error()}
		if located, ok := errors.AsType[*parser.LocationError](err); ok && len(slices.Concat(located.Locations...)) > 0 {
			fault.Line = slices.Concat(located.Locations...)[0].Start.Line
		}
		return nil, []errs.Finding{fault}
	} else if len(parsed.AST.Children) > maxInstructions {
		return nil, []errs.Finding{{File: file, Message: fmt.Sprintf("has more than %d instructions", maxInstructions)}}
	}
	t := &translation{
		Recipe: &Recipe{Settings: req.Settings, escape: parsed.EscapeToken}, file: file, lexer: shell.NewLex(parsed.EscapeToken),
		context: context, stages: []*stage{{values: platformArgs()}}, trees: map[string]bool{}, sizes: map[string]int{},
	}
	t.Args = maps.Clone(t.Args)
	t.addTree(contextTree, context)
	for _, t.node = range parsed.AST.Children {
		if t.instruction(); t.overLimit {
			return nil, []errs.Finding{t.at(fmt.Sprintf("by here the Dockerfile has more than %d arguments, a ${NAME/OLD/NEW}, a pattern that is long or has a $, or variables that could come to more than %d MiB", maxWords, maxExpanded>>20))}
		}
	}
	last := len(t.stages) - 1
	if req.Target != "" {
		last = t.stageNamed(req.Target, len(t.stages))
	}
	if last < 1 {
		return nil, append(t.stages[0].faults, errs.Finding{File: file, Message: strings.TrimSpace("has no FROM for a stage " + req.Target)})
	}
	return t.Recipe, t.gather(last)
}

// gather takes the last stage and those that it needs. The classic builder would run all that come before it.
func (t *translation) gather(last int) (faults []errs.Finding) {
	needed := map[int]bool{0: true, last: true}
	for i := last; i > 0; i-- {
		for _, used := range t.stages[i].uses {
			needed[used] = needed[used] || needed[i]
		}
	}
	for i, s := range t.stages {
		if needed[i] {
			t.lines, t.Downloads, faults = append(t.lines, s.lines...), append(t.Downloads, s.downloads...), append(faults, s.faults...)
		}
	}
	for _, line := range t.lines {
		if line.image != "" && !slices.Contains(t.Bases, line.image) {
			t.Bases = append(t.Bases, line.image)
		}
	}
	t.Ports = t.stages[last].ports
	return faults
}

func (t *translation) stage() *stage { return t.stages[len(t.stages)-1] }

func (t *translation) at(message string) errs.Finding {
	return errs.Finding{File: t.file, Line: t.node.StartLine, Message: message}
}

func (t *translation) refuse(format string, args ...any) {
	t.stage().faults = append(t.stage().faults, t.at(fmt.Sprintf(format, args...)))
}

func (t *translation) add(line Line) {
	// An older engine would join the next line to it.
	if line.At = t.at(strings.TrimSpace(t.node.Original)); strings.HasSuffix(strings.TrimSpace(line.before+line.after), string(t.escape)) {
		t.refuse("cannot end in %c; quote it", t.escape)
	}
	t.stage().lines = append(t.stage().lines, line)
}

func (t *translation) words() (words []string) {
	for word := t.node.Next; word != nil; word = word.Next {
		words = append(words, word.Value)
	}
	return words
}

func (t *translation) instruction() {
	switch name := strings.ToUpper(t.node.Value); {
	case !slices.Contains([]string{"RUN", "CMD", "ENTRYPOINT", "SHELL", "HEALTHCHECK"}, name) && !t.afford(append(t.words(), t.node.Flags...)):
	case name == "FROM":
		t.from()
	case name == "ARG":
		t.arg()
	case len(t.stages) == 1:
		t.refuse("only ARG can come before the first FROM")
	case name == "RUN":
		t.run()
	case name == "COPY" || name == "ADD":
		t.copy(name)
	case name == "ONBUILD":
		t.refuse("ONBUILD is not supported")
	case slices.Contains(strings.Fields("CMD ENTRYPOINT ENV EXPOSE HEALTHCHECK LABEL MAINTAINER SHELL STOPSIGNAL USER VOLUME WORKDIR"), name):
		t.setting(name)
	default:
		t.refuse("%.40s is not an instruction", name)
	}
}

func (t *translation) stageNamed(name string, before int) int {
	return slices.IndexFunc(t.stages[:before], func(s *stage) bool { return s.name != "" && strings.EqualFold(s.name, name) })
}

func stageAlias(number int) string { return "shc-stage-" + strconv.Itoa(number) }

// source fills in the earlier stage or the image that a line names.
func (t *translation) source(line Line, name string) (_ Line, from *stage) {
	if at := t.stageNamed(name, len(t.stages)-1); at > 0 {
		t.stage().uses, line.before = append(t.stage().uses, at), line.before+stageAlias(at)
		return line, t.stages[at]
	} else if name == "scratch" {
		line.before += name
	} else if _, err := reference.ParseDockerRef(name); err != nil || spec.IsBuilt(name) {
		t.refuse("%.200q is not an earlier stage or an image's name", name)
	} else {
		line.image = name
	}
	return line, &stage{shell: []string{"/bin/sh", "-c"}, values: values{}}
}

func (t *translation) from() {
	words, global, s := t.words(), t.stages[0].values, &stage{values: values{}}
	if t.stages = append(t.stages, s); len(words) == 3 && strings.EqualFold(words[1], "as") {
		s.name = words[2]
	} else if len(words) != 1 {
		t.refuse("write FROM IMAGE or FROM IMAGE AS NAME")
		return
	}
	for _, flag := range t.node.Flags {
		own := platformArgs()["BUILDPLATFORM"]
		if platform, _ := strings.CutPrefix(t.expand(flag, global), "--platform="); !strings.HasPrefix(platform+"/", own+"/") && platform != runtime.GOARCH {
			t.refuse("%.100s is not supported: builds are for %s", flag, own)
		}
	}
	line, parent := t.source(Line{before: "FROM ", after: " AS " + stageAlias(len(t.stages)-1)}, t.expand(words[0], global))
	s.shell, s.ports = parent.shell, slices.Clone(parent.ports)
	t.add(line)
	s.lines = append(s.lines, Line{before: "LABEL", marks: true})
	t.inherit(parent)
}

func (t *translation) setting(name string) {
	s, words := t.stage(), t.words()
	switch name {
	case "SHELL":
		s.shell = words
	case "ENV":
		set := values{}                            // no pair sees the others of its line
		for pair := range slices.Chunk(words, 3) { // a name, a value and what parts them
			word := pair[min(1, len(pair)-1)]
			set[t.define(pair[0], word)] = t.expand(word, s.values)
		}
		maps.Copy(s.values, set)
	case "LABEL": // the build's own containers have them
		for pair := range slices.Chunk(words, 3) {
			if strings.Contains(pair[0], "$") || spec.ReservedPrefix(t.expand(pair[0], nil)) != "" {
				t.refuse("the label %.100s is reserved, or its name has a $", pair[0])
			}
		}
	case "EXPOSE":
		for _, word := range words {
			if port, err := strconv.ParseUint(strings.TrimSuffix(t.expand(word, s.values), "/tcp"), 10, 16); err == nil && port > 0 && !slices.Contains(s.ports, uint16(port)) {
				s.ports = append(s.ports, uint16(port))
			}
		}
	}
	t.add(Line{before: t.node.Original})
}
