package node

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"shc/modules/platform/db"
)

// OwnedImage records that shc brought an image to a node.
type OwnedImage struct {
	Node string `gorm:"primaryKey"`
	ID   string `gorm:"primaryKey"`
	// Tag is one that shc gave it, or empty.
	Tag string `gorm:"primaryKey"`
	// UsedAt is when it was brought, or last found to be in use.
	UsedAt time.Time
}

// TableName tells GORM where the records are stored.
func (OwnedImage) TableName() string { return "images" }

const imagesAtOnce = 500

// OwnedImages returns the records of a node's images, by id.
func (n *Nodes) OwnedImages(ctx context.Context, name string) (map[string][]OwnedImage, error) {
	var rows []OwnedImage
	err, byID := n.db.Read(ctx).Where("node = ?", name).Find(&rows).Error, map[string][]OwnedImage{}
	for _, row := range rows {
		byID[row.ID] = append(byID[row.ID], row)
	}
	return byID, err
}

// OwnImages records the images as shc's, and as used now.
func (n *Nodes) OwnImages(ctx context.Context, images ...OwnedImage) error {
	if len(images) == 0 {
		return nil
	}
	for i := range images {
		images[i].UsedAt = db.Now()
	}
	return n.db.Write(ctx, func(tx *gorm.DB) error { return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(images).Error })
}

// DisownImages deletes the records of those ids.
func (n *Nodes) DisownImages(ctx context.Context, name string, ids ...string) error {
	for some := range slices.Chunk(ids, imagesAtOnce) {
		if err := n.db.Write(ctx, func(tx *gorm.DB) error {
			return tx.Where("node = ? AND id IN ?", name, some).Delete(&OwnedImage{}).Error
		}); err != nil {
			return err
		}
	}
	return nil
}
