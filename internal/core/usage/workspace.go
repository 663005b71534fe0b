package usage

import (
	"fmt"
	"slices"

	"github.com/jnlp-launcher/jnlp-launcher/internal/core/record"
	"github.com/jnlp-launcher/jnlp-launcher/internal/core/report"
)

// User is whom a container's processes run as.
type User struct {
	UID    int
	Groups []int
	// WritesAnywhere is set for a user with CAP_DAC_OVERRIDE, which root has unless the pod drops it.
	WritesAnywhere bool
}

// CanWrite reports whether the user can make files in the directories that the agent will make.
func (u User) CanWrite(workspace record.Workspace) bool {
	const writeAndSearch = 0o3
	switch {
	case u.WritesAnywhere || u.UID == workspace.UID:
		return true
	case slices.Contains(u.Groups, workspace.GID):
		return workspace.Umask>>3&writeAndSearch == 0
	}
	return workspace.Umask&writeAndSearch == 0
}

// DescribeNotWritable is the message for a container whose user cannot write there.
func DescribeNotWritable(container string, user User, workspace record.Workspace) string {
	const message = "%s runs as user %d, and cannot write in the directories that the agent makes " +
		"as user %d with umask %04o, so sh steps will hang there"
	return fmt.Sprintf(message, report.Subject(container), user.UID, workspace.UID, workspace.Umask)
}
