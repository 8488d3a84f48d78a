package certificate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/libdns/libdns"

	"shc/modules/zone"
)

// The TXT records of DNS-01 are noted as proofs/ZONE/NAME/VALUE while they exist, since certmagic forgets them in a crash.
const proofsFolder = "proofs"

type notingProvider struct {
	zone.Provider
	files *files
}

func proofKey(zoneName string, record libdns.Record) string {
	return path.Join(proofsFolder, zone.Name(zoneName), record.RR().Name, strings.Trim(record.RR().Data, `"`))
}

func (p notingProvider) AppendRecords(ctx context.Context, zoneName string, records []libdns.Record) ([]libdns.Record, error) {
	for _, record := range records {
		if err := p.files.Store(ctx, proofKey(zoneName, record), nil); err != nil {
			return nil, err
		}
	}
	return p.Provider.AppendRecords(ctx, zoneName, records)
}

func (p notingProvider) DeleteRecords(ctx context.Context, zoneName string, records []libdns.Record) ([]libdns.Record, error) {
	deleted, err := p.Provider.DeleteRecords(ctx, zoneName, records)
	for _, record := range records {
		if err == nil {
			err = p.files.Delete(ctx, proofKey(zoneName, record))
		}
	}
	return deleted, err
}

// sweepProofs deletes those that an earlier server left. No order may be running.
func (s *Service) sweepProofs(ctx context.Context) error {
	keys, err := s.files.List(ctx, proofsFolder, true)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	zones, unlisted := s.zones.List(ctx)
	if err = cmp.Or(err, unlisted); err != nil {
		return err
	}
	for _, key := range keys {
		if parts := strings.Split(key, "/"); len(parts) == 4 {
			err = errors.Join(err, s.dropProof(ctx, zones, parts[1], libdns.TXT{Name: parts[2], Text: parts[3]}))
		}
	}
	return err
}

func (s *Service) dropProof(ctx context.Context, zones []zone.Zone, zoneName string, proof libdns.TXT) error {
	holder, held := zone.Holding(zones, proof.Name+"."+zoneName)
	if !held {
		return s.files.Delete(ctx, proofKey(zoneName, proof))
	}
	provider, err := s.zones.Open(ctx, holder)
	if err == nil {
		_, err = notingProvider{provider, s.files}.DeleteRecords(ctx, zoneName+".", []libdns.Record{proof})
	}
	return err
}
