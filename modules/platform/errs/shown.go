package errs

import (
	"context"
	"errors"
	"log/slog"
)

// Unexpected is what a caller is told of a failure that has no code.
func Unexpected() *Error {
	return Internal.Newf("the server failed").Hint("the server's log has the cause")
}

// Shown returns the coded error in err's chain, or else instead. The text of any other may name paths or other tenants, and goes only to the log.
func Shown(err error, instead *Error, log *slog.Logger, what string) *Error {
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	} else if !errors.Is(err, context.Canceled) {
		log.Error(what+" failed", "error", err)
	}
	return instead
}
