package main

import "h5fuse/internal/fault"

// flagAdvice words each remedy. Its argument, if any, follows.
var flagAdvice = map[fault.Remedy]string{
	fault.Allow:               "; allow it with --allow-external ",
	fault.CorrectAllowed:      "; correct --allow-external",
	fault.Remap:               "; if it has moved, say where with --remap OLD=NEW",
	fault.RemapToCopy:         ", or name a copy with --remap OLD=NEW",
	fault.CorrectRemap:        "; correct --remap",
	fault.FillMissing:         "; --missing fill gives the fill value instead",
	fault.RaiseMaxChunk:       "; raise it with --max-chunk",
	fault.SendUnsigned:        ", or add --no-sign-request for a public bucket",
	fault.Follow:              "; mount --follow and cat --follow keep up with a writer",
	fault.MoveSpill:           "; TMPDIR can name another directory",
	fault.TakeDeniedAsMissing: "; if the server denies files that do not exist, --missing fill takes such a file for missing",
	fault.PadWithZeros:        "; --missing fill gives zeros for the rest",
	fault.MaskUnwritten:       "; --mask-unwritten maps it all the same",
}

// explain is an error's text, with the flags that mend it.
func explain(err error) string {
	message := err.Error()
	for _, advice := range fault.AdviceOn(err) {
		message += flagAdvice[advice.Remedy] + advice.Argument
	}
	return message
}
