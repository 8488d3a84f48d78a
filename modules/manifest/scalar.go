package manifest

import (
	"cmp"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/types"

	"shc/modules/platform/input"
)

// slot is a place in compose-go's model. Lists are left out, as they are of a value's keys.
type slot struct {
	holds reflect.Type
	// fields are a struct's, and entry is each of a map's.
	fields map[string]*slot
	entry  *slot
}

var composeSlots = sync.OnceValue(func() *slot { return slotOf(reflect.TypeFor[types.Project]()) })

func slotOf(holds reflect.Type) *slot {
	s := &slot{holds: holds, fields: map[string]*slot{}}
	switch holds.Kind() {
	case reflect.Pointer, reflect.Slice:
		return slotOf(holds.Elem())
	case reflect.Map:
		s.entry = slotOf(holds.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(holds) {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); field.IsExported() && !field.Anonymous && key != "-" {
				s.fields[cmp.Or(key, strings.ToLower(field.Name))] = slotOf(field.Type)
			}
		}
	default:
	}
	return s
}

// slotAt also reports whether the last key is a name that the author chose, as in environment.
func slotAt(keys []string) (s *slot, named bool) {
	s = composeSlots()
	for _, key := range keys {
		s, named = cmp.Or(s.fields[key], s.entry, &slot{holds: reflect.TypeFor[string]()}), s.entry != nil
	}
	return s, named
}

func holdsText(keys []string) bool {
	s, _ := slotAt(keys)
	return s.holds.Kind() == reflect.String
}

// typed reads an unquoted value by what its field holds. YAML alone would make 1.1 of a version 1.10, and 8 of a group 010.
// It returns nil for what stays as it was typed.
func (i *interpolation) typed(n *input.Node, keys []string) any {
	s, named := slotAt(keys)
	truth, isTruth := parseBool(n.Text)
	switch zero := reflect.Zero(s.holds); {
	case zero.Kind() == reflect.Bool && isTruth:
		return truth
	case named && n.Tag == "!!bool" && isTruth: // apps written for Compose count on its spelling
		if spelt := strconv.FormatBool(truth); spelt != n.Text {
			i.note(n.Field, "is a YAML boolean, so it is passed on as "+spelt+"; quote it to keep its capitals")
		}
		return strconv.FormatBool(truth)
	case n.Tag != "!!int" && n.Tag != "!!float" || s.holds == reflect.TypeFor[types.Duration]():
	case (zero.CanInt() || zero.CanUint()) && keys[len(keys)-1] == "mode":
		return i.permissions(n)
	case zero.CanInt() || zero.CanUint() || zero.CanFloat() || s.holds == reflect.TypeFor[types.UlimitsConfig]():
		return i.number(n)
	}
	return nil
}

func (i *interpolation) number(n *input.Node) any {
	whole, notWhole := strconv.ParseInt(n.Text, 0, 0)
	decimal, notDecimal := strconv.ParseFloat(n.Text, 64)
	switch {
	case notWhole == nil && notDecimal == nil && float64(whole) != decimal:
		i.fault(n, "starts with 0, so YAML reads it as the octal for %d; leave the 0 out", whole)
		return int(whole)
	case notWhole == nil:
		return int(whole)
	case notDecimal == nil:
		return decimal
	}
	return nil
}

// permissions follow Compose, since its own output has had 288 for 0440.
func (i *interpolation) permissions(n *input.Node) any {
	mode, err := strconv.ParseInt(n.Text, 0, 0)
	if err != nil {
		return nil
	}
	if octal, err := strconv.ParseInt(n.Text, 8, 0); err == nil && octal != mode {
		i.note(n.Field, "is a decimal number, and means 0"+strconv.FormatInt(mode, 8)+"; for octal, write 0"+n.Text)
	}
	return int(mode)
}
