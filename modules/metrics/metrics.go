// Package metrics keeps the server's figures, and writes them in Prometheus's text format.
package metrics

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
)

// ContentType is that of what Scrape returns.
const ContentType = "text/plain; version=0.0.4; charset=utf-8"

// Set gives a gauge its value for those values of its labels.
type Set func(value float64, labels ...string)

// Gauge is read at each scrape, and costs nothing in between.
type Gauge struct {
	Name, Help string
	Labels     []string
	// NamesTenants shows it only to operators.
	NamesTenants bool
	Read         func(ctx context.Context, set Set) error
}

// Registry has all the figures.
type Registry struct {
	counted                       *prometheus.Registry
	deployments, requests         *prometheus.CounterVec
	deploymentTimes, requestTimes *prometheus.HistogramVec
	gauges                        []Gauge
}

// New makes a Registry that has the process's own figures.
func New() *Registry {
	r := &Registry{
		counted: prometheus.NewRegistry(),
		deployments: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "shc_deployments_total", Help: "Deployments that have ended since the server started.",
		}, []string{"kind", "outcome"}),
		deploymentTimes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "shc_deployment_duration_seconds", Help: "The time from a deployment's submission to its end.",
			Buckets: []float64{0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900, 3600},
		}, []string{"kind"}),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "shc_http_requests_total", Help: "Requests to the API and the console.",
		}, []string{"method", "route", "status"}),
		requestTimes: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "shc_http_request_duration_seconds", Help: "How long they took. Streams and calls that wait count in full.",
			Buckets: []float64{0.005, 0.025, 0.1, 0.5, 2.5, 10},
		}, []string{"method", "route"}),
	}
	r.counted.MustRegister(r.deployments, r.deploymentTimes, r.requests, r.requestTimes,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}

// Add adds gauges, before the first scrape.
func (r *Registry) Add(gauges ...Gauge) { r.gauges = append(r.gauges, gauges...) }

// ExpectDeployments starts a count at 0, without which Prometheus would not see its first rise.
func (r *Registry) ExpectDeployments(kind, outcome string) {
	r.deployments.WithLabelValues(kind, outcome)
}

// CountDeployment counts one that has ended.
func (r *Registry) CountDeployment(kind, outcome string, took time.Duration) {
	r.deployments.WithLabelValues(kind, outcome).Inc()
	r.deploymentTimes.WithLabelValues(kind).Observe(took.Seconds())
}

// CountRequest counts one by the pattern of its route, if it had one, so that no caller can make up labels.
func (r *Registry) CountRequest(method, route string, status int, took time.Duration) {
	known := []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	if route == "" || !slices.Contains(known, method) {
		method, route = "other", "other"
	}
	r.requests.WithLabelValues(method, route, strconv.Itoa(status)).Inc()
	r.requestTimes.WithLabelValues(method, route).Observe(took.Seconds())
}

// Scrape reads the gauges, and returns all the figures that the caller may see.
func (r *Registry) Scrape(ctx context.Context, operator bool) ([]byte, error) {
	read := prometheus.NewRegistry()
	for _, gauge := range r.gauges {
		if gauge.NamesTenants && !operator {
			continue
		}
		values := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: gauge.Name, Help: gauge.Help}, gauge.Labels)
		read.MustRegister(values)
		if err := gauge.Read(ctx, func(value float64, labels ...string) { values.WithLabelValues(labels...).Set(value) }); err != nil {
			return nil, fmt.Errorf("read %s: %w", gauge.Name, err)
		}
	}
	families, err := prometheus.Gatherers{r.counted, read}.Gather()
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), err
}

// SetCounts sets a gauge of one label, and to 0 for those of the usual values that counts lacks.
func SetCounts[K ~string](set Set, counts map[K]int, usual ...K) {
	for _, label := range usual {
		set(0, string(label))
	}
	for label, count := range counts {
		set(float64(count), string(label))
	}
}
