/* Runs a few instructions in a virtual machine, which leave it in three ways. With an argument, it
 * makes up every reason to leave, and KVM_RUN must be injected.
 */
#include "probe.h"

#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define PAGE 4096
#define NO_KVM 77

static void make_up_exits(int cpu, struct kvm_run *run)
{
	for (uint32_t reason = 0; reason < 48; reason++) {
		fill_pattern((uint8_t *)run, 128);
		run->exit_reason = reason;
		ioctl(cpu, KVM_RUN, 0);
	}
	run->exit_reason = KVM_EXIT_IO;
	for (uint32_t i = 0; i < 10; i++) {
		run->io = (typeof(run->io)){(uint8_t)(i % 3), (uint8_t)(i % 5), 0, i * i / 2, PAGE};
		fill_pattern((uint8_t *)run + PAGE, 200);
		ioctl(cpu, KVM_RUN, 0);
	}
}

int main(int argc, char **argv)
{
	/* mov $0x3f8, %dx; mov $'x', %al; out %al, (%dx); mov %al, (0x2000); hlt */
	static const uint8_t code[] = {0xba, 0xf8, 0x03, 0xb0, 'x', 0xee, 0xa2, 0x00, 0x20, 0xf4};
	int kvm = open("/dev/kvm", O_RDWR);
	int machine = ioctl(kvm, KVM_CREATE_VM, 0);
	uint8_t *memory =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_sregs segments;

	if (machine < 0)
		return NO_KVM;
	memcpy(memory, code, sizeof code);
	ioctl(machine, KVM_SET_USER_MEMORY_REGION,
	      &(struct kvm_userspace_memory_region){.guest_phys_addr = PAGE,
						    .memory_size = PAGE,
						    .userspace_addr = (uintptr_t)memory});

	int cpu = ioctl(machine, KVM_CREATE_VCPU, 3);
	struct kvm_run *run = mmap(NULL, (size_t)ioctl(kvm, KVM_GET_VCPU_MMAP_SIZE, 0),
				   PROT_READ | PROT_WRITE, MAP_SHARED, cpu, 0);
	ioctl(cpu, KVM_GET_SREGS, &segments);
	segments.cs.base = segments.cs.selector = 0;
	ioctl(cpu, KVM_SET_SREGS, &segments);
	ioctl(cpu, KVM_SET_REGS, &(struct kvm_regs){.rip = PAGE, .rflags = 2});
	if (argc > 1 && *argv[1]) {
		make_up_exits(cpu, run);
		return 0;
	}
	for (int exits = 0; exits < 3 && run->exit_reason != KVM_EXIT_HLT; exits++)
		ioctl(cpu, KVM_RUN, 0);
	return run->exit_reason != KVM_EXIT_HLT;
}
