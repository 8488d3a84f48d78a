package storage

import (
	"bytes"
	"context"
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/spec"
)

// Written refers to files that shc puts in a volume. It is empty if there are none.
type Written []byte

// 0.1.0 stored the sealed files in the reference's place, and no sealed value starts like this.
var referencePrefix = []byte("files ")

type writtenFiles struct {
	EngineName string
	Node       string
	Reference  []byte
	Sealed     []byte
}

type fileList []spec.File

func (l *fileList) FileLists() []*[]spec.File { return []*[]spec.File{(*[]spec.File)(l)} }

func filesOwner(v Volume) string { return "volume " + v.EngineName }

// Written returns what was last written to the volume.
func (s *Store) Written(ctx context.Context, v Volume) (Written, error) {
	var row struct{ Written []byte }
	err := volumeRow(s.db.Read(ctx), v).Select("written").Take(&row).Error
	return row.Written, err
}

// SetWritten records what the volume has been given.
func (s *Store) SetWritten(ctx context.Context, v Volume, written Written) error {
	return s.db.Write(ctx, func(tx *gorm.DB) error { return volumeRow(tx, v).Update("written", []byte(written)).Error })
}

// KeepFiles stores the files, sealed, until DropOldFiles finds that the volume has others.
func (s *Store) KeepFiles(ctx context.Context, v Volume, files []spec.File) (Written, error) {
	plain, err := spec.Pack(fileList(files))
	if err != nil {
		return nil, err
	}
	row := writtenFiles{v.EngineName, v.Node, append(bytes.Clone(referencePrefix), s.sealer.Fingerprint(plain)...), s.sealer.Seal(filesOwner(v), plain)}
	return row.Reference, s.db.Write(ctx, func(tx *gorm.DB) error { return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&row).Error })
}

// OpenFiles returns the files that written refers to.
func (s *Store) OpenFiles(ctx context.Context, v Volume, written Written) ([]spec.File, error) {
	if len(written) == 0 {
		return nil, nil
	}
	row := writtenFiles{Sealed: written}
	if bytes.HasPrefix(written, referencePrefix) {
		if err := s.db.Read(ctx).Where("node = ?", v.Node).Where(&writtenFiles{EngineName: v.EngineName, Reference: written}).Take(&row).Error; err != nil {
			return nil, err
		}
	}
	plain, err := s.sealer.Open(filesOwner(v), row.Sealed)
	if err != nil {
		return nil, err
	}
	var files fileList
	err = spec.Unpack(plain, &files)
	return files, err
}

// PackWritten encodes the files that were last written to the volume, for a backup. That is a stored format.
func (s *Store) PackWritten(ctx context.Context, v Volume) ([]byte, error) {
	written, err := s.Written(ctx, v)
	if err != nil {
		return nil, err
	}
	files, err := s.OpenFiles(ctx, v, written)
	if err != nil {
		return nil, err
	}
	return spec.Pack(fileList(files))
}

// UnpackWritten records that the volume has been given what PackWritten encoded.
func (s *Store) UnpackWritten(ctx context.Context, v Volume, packed []byte) error {
	var files fileList
	var written Written
	if list, _, _ := bytes.Cut(packed, []byte("\n")); !spec.Modest(list) {
		return errors.New("the list of the app's files is damaged, or too long")
	}
	err := spec.Unpack(packed, &files)
	if err == nil && len(files) > 0 {
		written, err = s.KeepFiles(ctx, v, files)
	}
	if err != nil {
		return err
	}
	return s.SetWritten(ctx, v, written)
}

// DropOldFiles deletes the files that only an undo could want, of the named record's volumes.
func DropOldFiles(tx *gorm.DB, scope spec.Scope, name string) error {
	return tx.Exec(`DELETE FROM written_files WHERE (engine_name, node, reference) IN (
		SELECT w.engine_name, w.node, w.reference FROM written_files w
		JOIN volumes v ON v.engine_name = w.engine_name AND v.node = w.node JOIN data_records d ON d.id = v.data_id
		WHERE d.tenant = ? AND d.environment = ? AND d.name = ? AND (v.written IS NULL OR v.written <> w.reference))`,
		scope.Tenant, scope.Environment, name).Error
}
