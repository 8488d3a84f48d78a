package policy

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

func among(keys, key string) bool { return slices.Contains(strings.Fields(keys), key) }

// keyOf returns a field's name in a compose file, or "" if no file can set it.
func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	if !field.IsExported() || field.Anonymous || key == "-" || field.Type == reflect.TypeFor[types.Extensions]() {
		return ""
	}
	return cmp.Or(key, strings.ToLower(field.Name))
}

// classify walks the model, and refuses every key that is set and not known to be safe.
func (a *admission) classify(value reflect.Value, keys []string) {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for _, item := range value.Seq2() {
			a.classify(item, keys)
		}
	case reflect.Map:
		byName := map[string]reflect.Value{}
		for name, item := range value.Seq2() {
			byName[name.String()] = item
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			a.classify(byName[name], append(slices.Clip(keys), name))
		}
	case reflect.Struct:
		a.classifyFields(value, keys)
	default:
	}
}

func (a *admission) classifyFields(value reflect.Value, keys []string) {
	class := table()[value.Type().Name()]
	for _, field := range reflect.VisibleFields(value.Type()) {
		key, item := keyOf(field), value.FieldByIndex(field.Index)
		if key == "" || item.IsZero() || (item.Kind() == reflect.Map || item.Kind() == reflect.Slice) && item.Len() == 0 {
			continue
		}
		switch at := append(slices.Clip(keys), key); {
		case among(class.taken, key) || among(class.implied, key) || class.rewritten[key]+class.refusedInUse[key] != "":
			a.classify(item, at)
		case among(class.inert, key):
			a.note(at, "has no effect")
		default:
			a.refuse(at, "%s", cmp.Or(class.refused[key], notHere))
		}
	}
}
