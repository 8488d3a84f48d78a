package importer

import (
	"shc/modules/platform/errs"
	"shc/modules/platform/input"
)

// The limits of one template. The largest published ones have about 200 vars, 30 services and 5 routes.
const (
	maxVars     = 2000
	maxServices = 500
	maxRoutes   = 200
	// maxShared bounds the environments of a Coolify template, where each service gets every var.
	maxShared = 50_000
	// maxFilled counts the text whose placeholders are filled in, each time that it is used.
	maxFilled = 4 * input.MaxBytes
)

// pastLimit ends a translation from wherever it is, as a panic that is recovered where it began.
type pastLimit struct{ err error }

func within(count, limit int, what string) {
	if count > limit {
		panic(pastLimit{errs.TooLarge.Newf("the template has more than %d %s", limit, what)})
	}
}

func recoverLimit(err *error) {
	switch cause := recover().(type) {
	case nil:
	case pastLimit:
		*err = cause.err
	default:
		panic(cause)
	}
}
