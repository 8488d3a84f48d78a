package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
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
)

var (
	errTooLong      = fmt.Errorf("the templates make more than %d MiB", maxRendered>>20)
	templateFailure = regexp.MustCompile(`(?s)^template: t:(\d+)(?::\d+)?: (?:executing "t" at )?(.*)`)
)

// rendering counts what the templates make.
type rendering struct {
	bytes.Buffer
	made int
}

func (r *rendering) spend(text string) (string, error) {
	if r.made += len(text); r.made > maxRendered {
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
			return r.spend(fmt.Sprintf(format, args...))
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
		funcs[name] = func(args ...any) (string, error) {
			for _, arg := range args {
				if _, err := r.spend(fmt.Sprint(arg)); err != nil {
					return "", err
				}
			}
			return join(args...), nil
		}
	}
	return funcs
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
		if !isTemplate || file.Dir || !a.declared || strings.HasSuffix("/"+name, "/") {
			continue
		}
		parsed, fault := r.parse(file)
		if _, taken := files.File(name); taken || MarksApp(name) {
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
		}
	}
	return files.Replace(changes), shown, errs.InvalidApp.Faults("the app's templates have faults", faults)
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
	if parsed.Tree != nil && loops(parsed.Root) {
		return nil, []errs.Finding{{File: file.Path, Message: "range, template and block are not allowed: vars are single values, and a loop might never end"}}
	}
	return parsed, nil
}

func loops(list *parse.ListNode) bool {
	return list != nil && slices.ContainsFunc(list.Nodes, func(node parse.Node) bool {
		switch n := node.(type) {
		case *parse.IfNode:
			return loops(n.List) || loops(n.ElseList)
		case *parse.WithNode:
			return loops(n.List) || loops(n.ElseList)
		}
		return node.Type() == parse.NodeRange || node.Type() == parse.NodeTemplate
	})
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
