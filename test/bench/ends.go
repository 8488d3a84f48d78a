package main

import "bytes"

const keptEnd = 4096

// ends measures a stream and keeps only its end, so that its reader takes little of the machine.
type ends struct {
	bytes, lines int64
	end          []byte
}

func (e *ends) Write(p []byte) (int, error) {
	e.bytes, e.lines = e.bytes+int64(len(p)), e.lines+int64(bytes.Count(p, []byte("\n")))
	if e.end = append(e.end, p[max(0, len(p)-keptEnd):]...); len(e.end) > 2*keptEnd {
		e.end = e.end[:copy(e.end, e.end[len(e.end)-keptEnd:])]
	}
	return len(p), nil
}

func (e *ends) tail() string { return string(e.end) }
