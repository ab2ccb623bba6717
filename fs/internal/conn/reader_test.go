package conn

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyASignalThatEndsAReaderFailsItsRead(t *testing.T) {
	line := func(key string, signals ...unix.Signal) string {
		var mask uint64
		for _, signal := range signals {
			mask |= 1 << (signal - 1)
		}
		return fmt.Sprintf("%s:\t%016x\n", key, mask)
	}
	const waiting = "State:\tD (disk sleep)\n"
	term := waiting + line("ShdPnd", unix.SIGTERM)
	for name, c := range map[string]struct {
		status  string
		leaving bool
	}{
		"no signal":             {waiting + line("SigPnd") + "SigQ:\t1/63000\nPid:\t100\n", false},
		"killed":                {waiting + line("SigPnd", unix.SIGKILL) + line("ShdPnd"), true},
		"terminated":            {term, true},
		"last real-time signal": {waiting + line("ShdPnd", 64), true},
		"handled":               {term + line("SigCgt", unix.SIGTERM), false},
		"ignored":               {term + line("SigIgn", unix.SIGTERM) + line("SigCgt"), false},
		"blocked":               {term + line("SigBlk", unix.SIGTERM), false},
		"another is handled":    {term + line("SigCgt", unix.SIGINT), true},
		"handled, then killed":  {term + line("SigPnd", unix.SIGKILL) + line("SigCgt", unix.SIGTERM), true},
		"job control":           {waiting + line("ShdPnd", unix.SIGSTOP, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT), false},
		"ignored by default":    {waiting + line("ShdPnd", unix.SIGCHLD, unix.SIGURG, unix.SIGWINCH), false},
		"stopped":               {"State:\tT (stopped)\n", false},
		"zombie":                {"State:\tZ (zombie)\n", true},
		"dead":                  {"State:\tX (dead)\n", true},
		"named like a zombie":   {"Name:\tState:\tZ\n" + waiting, false},
	} {
		if got := isLeavingStatus(c.status); got != c.leaving {
			t.Errorf("%s: leaving is %t", name, got)
		}
	}
}

func TestAReaderThatHasGoneIsToldFromALiveOrAnUnseenOne(t *testing.T) {
	gone := exec.Command("true")
	if err := gone.Run(); err != nil {
		t.Fatal(err)
	}
	for thread, want := range map[int]bool{gone.Process.Pid: true, os.Getpid(): false, 0: false} {
		if got := isLeaving(thread); got != want {
			t.Errorf("thread %d: leaving is %t", thread, got)
		}
	}
}
