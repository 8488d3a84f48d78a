package batch_test

import (
	"io"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"shc/modules/platform/batch"
)

type writes chan string

func (w writes) Write(p []byte) (int, error) {
	w <- string(p)
	return len(p), nil
}

func TestWritesAreJoinedAndNoneIsHeldForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sent, began := make(writes, 9), time.Now()
		w, got := batch.New(sent), []string{}
		for _, burst := range [][]string{{"a", "b"}, {"c"}} {
			for _, text := range burst {
				_, _ = io.WriteString(w, text)
			}
			got = append(got, <-sent)
		}
		if !slices.Equal(got, []string{"ab", "c"}) || time.Since(began) > 50*time.Millisecond {
			t.Errorf("got %q after %s", got, time.Since(began))
		}
	})
}
