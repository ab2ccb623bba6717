package view

import (
	"fmt"
	"strings"

	"h5fuse/internal/table"
)

// namedOmissions keep the message about a vast group readable.
const namedOmissions = 100

// omissions is the warning about what a table leaves out.
type omissions []table.Omission

func (o omissions) Error() string {
	var named []string
	for _, omission := range o[:min(len(o), namedOmissions)] {
		named = append(named, fmt.Sprintf("%q (%s)", omission.Name, omission.Reason))
	}
	text := "the table leaves out " + strings.Join(named, ", ")
	if len(o) > namedOmissions {
		text += fmt.Sprintf(" and %d more", len(o)-namedOmissions)
	}
	return text
}
