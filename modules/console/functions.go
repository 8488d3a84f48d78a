package console

import (
	"fmt"
	"hash/crc32"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/docker/go-units"

	"shc/modules/narrate"
	"shc/modules/spec"
	"shc/modules/wire"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"asset":    func(name string) string { return "/assets/" + name + "?v=" + assetVersion() },
		"base":     baseOf,
		"entrance": func(t wire.Tenant) string { return baseOf(t.Name, entranceOf(t).Environment) },
		"address":  deploymentPath,
		"entry": func(v view, section, label string) menuEntry {
			return menuEntry{v.Base(), section, label, v.Section() == section}
		},
		"join":    strings.Join,
		"capital": capital,
		"bare": func(address string) string {
			return strings.TrimPrefix(strings.TrimPrefix(address, "https://"), "http://")
		},
		"masked":      func(value string) bool { return value == spec.Masked },
		"hue":         func(name string) uint32 { return crc32.ChecksumIEEE([]byte(name)) % chartColours },
		"count":       count,
		"size":        size,
		"cpus":        cpus,
		"since":       since,
		"stamp":       func(at time.Time) string { return at.UTC().Format(time.RFC3339) },
		"took":        func(start time.Time, end *time.Time) string { return narrate.Took(&start, end, time.Now()) },
		"bytes":       narrate.Bytes,
		"outcome":     narrate.Status,
		"consistency": narrate.Consistency,
		"reword":      narrate.Console().Reword,
		"undo":        narrate.Undo,
		"replicas":    replicasOf,
		"room":        roomOf,
	}
}

type menuEntry struct {
	Base, Section, Label string
	Current              bool
}

func capital(text string) string {
	first, width := utf8.DecodeRuneInString(text)
	if width == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[width:]
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func size(bytes int64) string {
	return units.CustomSize("%.4g %s", float64(bytes), 1024, []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"})
}

func cpus(n float64) string { return strconv.FormatFloat(math.Round(n*1000)/1000, 'f', -1, 64) }

// since says how long ago a time was, or how far off it is.
func since(at time.Time) string {
	switch age := time.Since(at); {
	case age.Abs() < 5*time.Second:
		return "just now"
	case age < 0:
		return "in " + strings.ToLower(units.HumanDuration(-age))
	default:
		return strings.ToLower(units.HumanDuration(age)) + " ago"
	}
}
