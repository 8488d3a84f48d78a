package wire

// Page selects a part of a list. Its fields are query parameters.
type Page struct {
	Offset int `query:"offset" minimum:"0" doc:"How many to leave out at the start."`
	Limit  int `query:"limit" minimum:"0" doc:"At most this many; 0 gives all."`
}

// StackQuery selects stacks, which are in the order of their names. Its fields are query parameters.
type StackQuery struct {
	Page
	Search string `query:"search" maxLength:"200" doc:"Words that the stack's name, its app's or its hosts must all hold."`
	Socket string `query:"socket" maxLength:"200" doc:"Only stacks with a socket of this interface."`
}

// AppQuery selects apps. Its fields are query parameters.
type AppQuery struct {
	Page
	Search string `query:"search" maxLength:"200" doc:"Words that the name, the description or the tags must all hold."`
	Latest bool   `query:"latest" doc:"Of each name, only the version that an install would take."`
}

// DeploymentQuery selects deployments, newest first. Its fields are query parameters.
type DeploymentQuery struct {
	Stack  string `query:"stack" doc:"Only the deployments of stacks that have or had this name."`
	Offset int    `query:"offset" minimum:"0" doc:"How many to leave out at the start."`
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"10000"`
}

// VolumeQuery selects volumes. Its fields are query parameters.
type VolumeQuery struct {
	Page
	Stack string `query:"stack" doc:"Only those under this stack's name."`
}

// Of returns the page's part of a whole list.
func (p Page) Of[T any](list []T) []T {
	if list = list[min(p.Offset, len(list)):]; p.Limit > 0 {
		return list[:min(p.Limit, len(list))]
	}
	return list
}

// Within reports whether a list's first count items hold all of the page.
func (p Page) Within(count int) bool { return p.Limit > 0 && count-p.Limit >= p.Offset }

// Each maps a list, and gives [] rather than null for an empty one.
func Each[From, To any](list []From, view func(From) To) []To {
	viewed := make([]To, len(list))
	for i, item := range list {
		viewed[i] = view(item)
	}
	return viewed
}
