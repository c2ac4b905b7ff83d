/* --decode-more: the values in DRM's and ALSA's requests that descriptions cannot print. */
#include "decode/ioctl/parts.h"
#include "generated/ioctl_more_drm.h"
#include "generated/ioctl_more_sound.h"

void decode_drm_fourcc(struct decoder *d, uint64_t code)
{
	const uint8_t letters[] = {(uint8_t)code, (uint8_t)(code >> 8), (uint8_t)(code >> 16),
				   (uint8_t)(code >> 24)};

	emit_string(d->out, (struct bytes){letters, sizeof letters}, 0);
}

/* A program that leaves the choice to the kernel sets every bit. */
static void emit_choices(struct decoder *d, const struct constant_table *names, struct bytes mask)
{
	bool is_inverted = mask.data[mask.length - 1] == UINT8_MAX;

	emit_begin(d->out, is_inverted ? GROUP_COMPLEMENT : GROUP_SET);
	for (size_t bit = 0; bit < 8 * mask.length; bit++)
		if ((mask.data[bit / 8] >> bit % 8 & 1) != is_inverted)
			emit_constant(d->out, names, bit);
	emit_end(d->out);
}

void decode_sound_accesses(struct decoder *d, struct bytes mask)
{
	emit_choices(d, TABLE(d, sound_access), mask);
}

void decode_sound_formats(struct decoder *d, struct bytes mask)
{
	emit_choices(d, TABLE(d, sound_format), mask);
}
