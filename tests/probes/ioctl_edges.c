/* Nested memory and sweeps of tables. No descriptor is valid, so nothing reaches a device. */
#include "probe.h"

#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <linux/audit.h>
#include <linux/blkpg.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/if.h>
#include <linux/if_arp.h>
#include <linux/kd.h>
#include <linux/loop.h>
#include <linux/perf_event.h>
#include <linux/random.h>
#include <linux/rtc.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>

#define IS_64_BIT (sizeof(long) == 8)
#define control(request, argument) raw(SYS_ioctl, -1, request, argument)

static void terminals(void)
{
	struct termios *modes = edge_alloc(sizeof *modes);

	for (unsigned i = 0; i < 32; i++) {
		modes->c_iflag = modes->c_oflag = modes->c_cflag = modes->c_lflag = 1U << i;
		modes->c_line = (cc_t)i;
		control(TCSETS, modes);
		modes->c_oflag = i << 9;
		modes->c_cflag = ((i & 0xf) | (i & 0x10) << 8) * 0x10001;
		control(TCSETS, modes);
	}
	for (unsigned i = 0; i < 5; i++) {
		control(TCXONC, i);
		control(TCFLSH, i);
	}
}

static void consoles(void)
{
	struct kbentry *key = edge_alloc(sizeof *key);
	struct unipair *pairs = fill_pattern(edge_alloc(8), 8);
	char *glyph = fill_pattern(edge_alloc(32), 32);

	/* strace 6.1, the reference for i386, lacks KT_CSI and shows an unchanged count twice. */
	for (unsigned i = 0; i < (IS_64_BIT ? 0x11 : 0xf) * 8; i++) {
		*key = (struct kbentry){(uint8_t)i, 1, (uint16_t)(i / 8 << 8 | i % 8 * 13)};
		control(KDSKBENT, key);
	}
	if (IS_64_BIT)
		control(GIO_UNIMAP, EDGE(struct unimapdesc, 2, pairs));
	control(KDMKTONE, 125 << 16 | 1591);
	control(KDMKTONE, 125 << 16);
	control(PIO_UNIMAP, EDGE(struct unimapdesc, 3, pairs));
	control(GIO_FONTX, EDGE(struct consolefontdesc, 1, 8, glyph));
	for (unsigned op = 0; op < 5; op++)
		control(KDFONTOP, EDGE(struct console_font_op, op, 0, 8, 8, 1, (void *)glyph));
}

static void files(void)
{
	size_t size = sizeof(struct file_dedupe_range) + 3 * sizeof(struct file_dedupe_range_info);
	struct file_dedupe_range *range = edge_alloc(size);
	struct fiemap *map = edge_alloc(sizeof *map + sizeof(struct fiemap_extent));

	range->info[1] = (struct file_dedupe_range_info){-2, 4096, 512, 1, 0};
	for (range->dest_count = 0; range->dest_count < 5; range->dest_count++)
		control(FIDEDUPERANGE, range);
	map->fm_extents[0].fe_flags = FIEMAP_EXTENT_LAST;
	for (map->fm_mapped_extents = 0; map->fm_mapped_extents < 3; map->fm_mapped_extents++)
		control(FS_IOC_FIEMAP, map);
}

static void block_devices(void)
{
	struct blkpg_partition *partition = EDGE(struct blkpg_partition, 512, 1024, 3, "a", "b");
	struct loop_info *loop = EDGE(struct loop_info, .lo_device = 0x801, .lo_name = "disk.img");

	control(BLKDISCARD, EDGE(uint64_t, 1));
	control(BLKPG, EDGE(struct blkpg_ioctl_arg, BLKPG_ADD_PARTITION, 0, 152, partition));
	for (loop->lo_encrypt_type = 0; loop->lo_encrypt_type < 20; loop->lo_encrypt_type++)
		control(LOOP_SET_STATUS, loop);
}

static void interfaces(void)
{
	struct ifreq *two = edge_alloc(2 * sizeof *two);
	const int lengths[] = {0, 1, sizeof *two, 2 * sizeof *two, 3 * sizeof *two, -1};

	strcpy(two[0].ifr_name, "eth7");
	two[0].ifr_hwaddr = (struct sockaddr){1, {2, 0, 0, 0, 0, 7}};
	control(SIOCGIFHWADDR, two);
	two[0].ifr_addr = (struct sockaddr){2, {0, 0, 127, 0, 0, 1}};
	for (size_t i = 0; i < COUNT_OF(lengths); i++)
		control(SIOCGIFCONF, EDGE(struct ifconf, lengths[i], {.ifcu_req = two}));
}

static void others(void)
{
	static const uint32_t query[] = {4, 3, 11, 12};
	static const int entropy[] = {8, 4, 0x64636261};

	control(PERF_EVENT_IOC_QUERY_BPF, edge_copy(query, sizeof query));
	control(PERF_EVENT_IOC_SET_FILTER, edge_string("common_pid == 1"));
	control(RNDADDENTROPY, edge_copy(entropy, sizeof entropy));
	control(SECCOMP_IOCTL_NOTIF_SEND, EDGE(struct seccomp_notif_resp, 1, 0, -ENOENT, 0));
	control(SECCOMP_IOCTL_NOTIF_RECV,
		EDGE(struct seccomp_notif, .data = {.nr = 1, .arch = AUDIT_ARCH_I386}));
	for (unsigned i = 0; i < 16; i++)
		control(RTC_PARAM_GET, EDGE(struct rtc_param, .param = i / 4, .uvalue = i % 4));
}

int main(int argc, char **argv)
{
	probe_begin();
	if (argc > 1 && strcmp(argv[1], "ppp") == 0)
		control(SIOCSIFHWADDR, EDGE(struct ifreq, .ifr_hwaddr = {ARPHRD_PPP, {1, 2}}));
	terminals();
	consoles();
	files();
	block_devices();
	interfaces();
	others();
	probe_end();
	return 0;
}
