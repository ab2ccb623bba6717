// See sysmon.go.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>

// More would gain little, and sysmon also frees the scheduler's slots of threads that wait for a disk.
enum { SYSMON_SLACK_NS = 2000000 };

int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument);

// A new thread inherits the timer slack of its creator. The runtime's first thread is sysmon. All others get
// the slack that the process started with, even if sysmon creates them.
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument)
{
	static atomic_ulong usual_slack; // 0 until the first thread is created
	unsigned long own_slack = prctl(PR_GET_TIMERSLACK);
	unsigned long new_slack = usual_slack;
	if (new_slack == 0) {
		usual_slack = own_slack;
		new_slack = SYSMON_SLACK_NS;
	}
	prctl(PR_SET_TIMERSLACK, new_slack);
	int error = __real_pthread_create(thread, attributes, start, argument);
	prctl(PR_SET_TIMERSLACK, own_slack);
	return error;
}
