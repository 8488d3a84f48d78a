package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"
	"text/template/parse"

	"shc/modules/bundle"
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
	"shc/modules/spec"
)

const (
	templateSuffix = ".tmpl"
	// For all of an app's templates, with what their functions return.
	maxRendered = 32 << 20
	// Templates cannot loop, so these two bound their time: what all of them hold between {{ and }},
	// and the length of any text that a function makes.
	maxActionBytes = 128 << 10
	maxResult      = 1 << 20
)

var (
	errTooLong      = fmt.Errorf("the templates make more than %d MiB, or a function more than %d MiB", maxRendered>>20, maxResult>>20)
	templateFailure = regexp.MustCompile(`(?s)^template: t:(\d+)(?::\d+)?: (?:executing "t" at )?(.*)`)
)

// rendering counts what the templates make.
type rendering struct {
	bytes.Buffer
	made, actionBytes int
	overLimit         bool
}

func (r *rendering) spend(text string) (string, error) {
	if r.made += len(text); r.made > maxRendered || len(text) > maxResult {
		r.overLimit = true
		return "", errTooLong
	}
	return text, nil
}

func (r *rendering) Write(p []byte) (int, error) {
	text, err := r.spend(string(p))
	r.WriteString(text)
	return len(text), err
}

// funcs replaces each built-in function that can make its input longer.
func (r *rendering) funcs() template.FuncMap {
	funcs := template.FuncMap{
		"printf": func(format string, args ...any) (string, error) {
			if regexp.MustCompile(`%[^a-zA-Z%]*(\d{4}|\*|\[)`).MatchString(format) {
				return "", errors.New("printf takes no width over 999, no * and no [index]")
			}
			return r.joined(func(args ...any) string { return fmt.Sprintf(format, args...) }, args)
		},
		"json": func(value any) (string, error) {
			encoded, err := json.Marshal(value)
			text, overspent := r.spend(string(encoded))
			return text, errors.Join(err, overspent)
		},
	}
	for name, join := range map[string]func(...any) string{
		"print": fmt.Sprint, "println": fmt.Sprintln, "html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,
	} {
		funcs[name] = func(args ...any) (string, error) { return r.joined(join, args) }
	}
	return funcs
}

// joined counts the arguments first, since the result may be too large to make.
func (r *rendering) joined(join func(...any) string, args []any) (string, error) {
	for _, arg := range args {
		if _, err := r.spend(fmt.Sprint(arg)); err != nil {
			return "", err
		}
	}
	return r.spend(join(args...))
}

// render returns the bundle with its templates rendered, and the same files with masks for secrets.
func (a *App) render(files *bundle.Bundle, merged vars) (*bundle.Bundle, []spec.File, error) {
	var (
		r      rendering
		shown  []spec.File
		faults []errs.Finding
	)
	changes, data, masked := map[string]bundle.File{}, a.templateData(merged, false), a.templateData(merged, true)
	for _, file := range files.Files() {
		name, isTemplate := strings.CutSuffix(file.Path, templateSuffix)
		if r.overLimit {
			break
		} else if !isTemplate || file.Dir || !a.declared || strings.HasSuffix("/"+name, "/") {
			continue
		}
		parsed, fault := r.parse(file)
		if _, taken := files.File(name); taken || definesApp(name) {
			fault = []errs.Finding{{File: file.Path, Message: "cannot become " + name + ", which exists or is never a template"}}
		}
		if faults = append(faults, fault...); fault != nil {
			continue
		}
		content, err := r.execute(parsed, data)
		if err != nil {
			faults = append(faults, templateFault(file.Path, err))
		}
		changes[file.Path] = bundle.File{Path: name, Executable: file.Executable, Content: content}
		if content, err := r.execute(parsed, masked); err == nil { // a mask may not suit what the template does with a secret
			shown = append(shown, spec.File{Path: name, Content: content})
		} else if r.overLimit && len(faults) == 0 {
			faults = append(faults, templateFault(file.Path, err))
		}
	}
	return files.Replace(changes), shown, (&reader{faults: faults, overLimit: r.overLimit}).refusal(errs.InvalidApp, "the app's templates")
}

func (r *rendering) parse(file bundle.File) (*template.Template, []errs.Finding) {
	text, faults := input.Text(file.Path, file.Content)
	if faults != nil {
		return nil, faults
	}
	parsed, err := template.New("t").Option("missingkey=error").Funcs(r.funcs()).Parse(string(text))
	if err != nil {
		return nil, []errs.Finding{templateFault(file.Path, err)}
	}
	r.actionBytes += len(text)
	for _, node := range statements(cmp.Or(parsed.Tree, &parse.Tree{}).Root) {
		if plain, isText := node.(*parse.TextNode); isText {
			r.actionBytes -= len(plain.Text)
		} else if node.Type() == parse.NodeRange || node.Type() == parse.NodeTemplate {
			return nil, []errs.Finding{{File: file.Path, Message: "range, template and block are not allowed: vars are single values, and a loop might never end"}}
		}
	}
	if r.actionBytes > maxActionBytes {
		r.overLimit = true
		return nil, []errs.Finding{{File: file.Path, Message: fmt.Sprintf("with this one, the templates hold more than %d KiB between {{ and }}", maxActionBytes>>10)}}
	}
	return parsed, nil
}

// statements gives a list's nodes, with those of its branches.
func statements(list *parse.ListNode) (nodes []parse.Node) {
	var add func(*parse.ListNode)
	add = func(list *parse.ListNode) {
		for _, node := range cmp.Or(list, &parse.ListNode{}).Nodes {
			switch nodes = append(nodes, node); n := node.(type) {
			case *parse.IfNode:
				add(n.List)
				add(n.ElseList)
			case *parse.WithNode:
				add(n.List)
				add(n.ElseList)
			}
		}
	}
	add(list)
	return nodes
}

func (r *rendering) execute(parsed *template.Template, data map[string]any) ([]byte, error) {
	r.Reset()
	err := parsed.Execute(r, data)
	return bytes.Clone(r.Bytes()), err
}

func templateFault(file string, err error) errs.Finding {
	fault := errs.Finding{File: file, Message: err.Error()}
	if match := templateFailure.FindStringSubmatch(fault.Message); match != nil {
		fault.Line, _ = strconv.Atoi(match[1])
		fault.Message = strings.Replace(match[2], "map has no entry for key", "the app has no var", 1)
	}
	return fault
}

// templateData gives bools and ints their types, so that {{if .debug}} and {{if gt .workers 1}} work.
func (a *App) templateData(merged vars, masked bool) map[string]any {
	data := map[string]any{}
	for name, v := range merged {
		data[name] = v.Value
	}
	for _, v := range a.vars {
		value := merged[v.name].Value
		number, err := strconv.ParseInt(value, 10, 64)
		switch {
		case masked && merged[v.name].Secret:
			data[v.name] = spec.Masked
		case v.kind == "bool":
			data[v.name] = value == "true"
		case v.kind == "int" && err == nil:
			data[v.name] = number
		}
	}
	return data
}
