/* What --decode-more shows: real events, and requests of devices, which must be injected. */
#include "probe.h"

#include <fcntl.h>
#include <libdrm/drm.h>
#include <linux/nvme_ioctl.h>
#include <linux/usbdevice_fs.h>
#include <signal.h>
#include <sound/asound.h>
#include <sys/fanotify.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>

#define ASK(request, type, ...) raw(SYS_ioctl, -1, request, EDGE(struct type, __VA_ARGS__))

static void read_events(void)
{
	char events[1024];
	sigset_t signals;
	int folder = inotify_init();
	int files = fanotify_init(FAN_CLASS_NOTIF, O_RDONLY);

	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR1);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	REQUIRE(inotify_add_watch(folder, ".", IN_CREATE | IN_DELETE) == 1);

	int file = creat("new", 0600);
	fanotify_mark(files, FAN_MARK_ADD, FAN_CLOSE_WRITE, AT_FDCWD, "new");
	close(file);
	unlink("new");
	raise(SIGUSR1);
	raw(SYS_read, folder, events, sizeof events);
	raw(SYS_read, files, events, sizeof events);
	raw(SYS_read, signalfd(-1, &signals, 0), events, sizeof events);
	raw(SYS_read, open("/dev/zero", O_RDONLY), events, 20);
}

static void ask_devices(void)
{
	struct usbdevfs_urb urb = {USBDEVFS_URB_TYPE_BULK, 2, .status = -32, .buffer = "out",
				   .buffer_length = 3};

	ASK(DRM_IOCTL_VERSION, drm_version, 1, 6, 0, 4, "i915");
	ASK(DRM_IOCTL_GET_CAP, drm_get_cap, DRM_CAP_PRIME, 3);
	ASK(DRM_IOCTL_MODE_CREATE_DUMB, drm_mode_create_dumb, 480, 640, 32, .handle = 7, .size = 9);
	ASK(DRM_IOCTL_MODE_SETCRTC, drm_mode_crtc, .mode_valid = 1,
	    .mode = {.vdisplay = 480, .name = "vga"});
	ASK(DRM_IOCTL_MODE_GETCONNECTOR, drm_mode_get_connector, .connector_id = 5,
	    .connector_type = DRM_MODE_CONNECTOR_HDMIA, .connection = 1);
	ASK(SNDRV_PCM_IOCTL_HW_PARAMS, snd_pcm_hw_params, .masks = {{{1 << 3}}, {{1 << 2}}},
	    .intervals[SNDRV_PCM_HW_PARAM_RATE - SNDRV_PCM_HW_PARAM_FIRST_INTERVAL] = {44100,
										       48000},
	    .info = 0x77);
	ASK(SNDRV_PCM_IOCTL_WRITEI_FRAMES, snd_xferi, 256, NULL, 1024);
	ASK(SNDRV_CTL_IOCTL_ELEM_INFO, snd_ctl_elem_info, .id.name = "Master",
	    .type = SNDRV_CTL_ELEM_TYPE_INTEGER, .value.integer.max = 87);
	ASK(USBDEVFS_CONTROL, usbdevfs_ctrltransfer, 0x80, 6, 0x100, 0, 18, 1000, "\x12\x01\x00");
	raw(SYS_ioctl, -1, USBDEVFS_SUBMITURB, &urb);
	raw(SYS_ioctl, -1, USBDEVFS_REAPURB, &(void *){&urb});
	ASK(NVME_IOCTL_ADMIN_CMD, nvme_passthru_cmd, 6, .data_len = 4096, .cdw10 = 1, .result = 5);
	ASK(NVME_IOCTL_IO64_CMD, nvme_passthru_cmd64, 2, .nsid = 1, .result = 1ULL << 32);
}

int main(int argc, char **argv)
{
	probe_begin();
	if (argc > 1 && !strcmp(argv[1], "events"))
		read_events();
	else
		ask_devices();
	probe_end();
	return 0;
}
