package quota

import (
	"cmp"
	"maps"
	"slices"

	"gorm.io/gorm"

	"shc/modules/placement"
	"shc/modules/spec"
)

// Room is what a revision of a Swarm stack holds on one node of the swarm. It goes with its stack's row.
type Room struct {
	StackID, SwarmID string
	Revision         int
	placement.Resources
	Ports []spec.Port `gorm:"serializer:json"`
}

// TableName tells GORM where rooms are stored.
func (Room) TableName() string { return "swarm_room" }

// RoomOf works out what a revision's replicas take where they have been placed.
func RoomOf(stackID string, revision int, stack *spec.Stack, layout spec.Layout) map[string]Room {
	rooms := map[string]Room{}
	for _, service := range stack.Services {
		placed := layout.Services[service.Name]
		for i, id := range placed.Nodes[:min(len(placed.Nodes), service.Replicas)] {
			room := rooms[id]
			rooms[id] = Room{stackID, id, revision, room.Plus(placement.ReplicaCost(service).Room()), slices.Concat(room.Ports, service.Ports, placed.Latch(i+1))}
		}
	}
	return rooms
}

// SwarmRooms returns those of every stack.
func SwarmRooms(query *gorm.DB) (rooms []Room, err error) {
	err = query.Find(&rooms).Error
	return rooms, err
}

// TakeRoom adds to what a stack holds. The caller holds the nodes' lock, and has seen that it fits.
func TakeRoom(tx *gorm.DB, rooms map[string]Room) error {
	if len(rooms) == 0 {
		return nil
	}
	return tx.Create(slices.Collect(maps.Values(rooms))).Error
}

// ReturnRoom gives up what one revision took.
func ReturnRoom(tx *gorm.DB, stackID string, revision int) error {
	return tx.Where("stack_id = ? AND revision = ?", stackID, revision).Delete(&Room{}).Error
}

// SettleRoom replaces all that a stack holds.
func SettleRoom(tx *gorm.DB, stackID string, rooms map[string]Room) error {
	return cmp.Or(tx.Where("stack_id = ?", stackID).Delete(&Room{}).Error, TakeRoom(tx, rooms))
}
