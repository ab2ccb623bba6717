// The blocks of a stream, and the joining of their lanes.

#include <stdlib.h>

#include "expand.h"
#include "header.h"
#include "serial.h"

enum {
	// Shorter lanes cost more to start and to join than they save.
	SHORTEST_STRIDE = 256,
	// So many bits are decoded serially between two attempts to join a lane.
	JOIN_STEP = 100,
};

enum { STORED_BLOCK, FIXED_BLOCK, DYNAMIC_BLOCK };

struct inflate_decoder {
	block_codes codes;
	bool has_fixed_codes;
	scan scan;
	expansion expansion;
};

typedef struct {
	inflate_decoder *decoder;
	input in;
	output out;
	size_t previous_block_bits;
} stream;

inflate_decoder *inflate_new_decoder(void)
{
	inflate_decoder *decoder = calloc(1, sizeof *decoder);
	if (decoder == NULL)
		return NULL;
	inflate_init_codes(&decoder->codes);
	inflate_init_expansion(&decoder->expansion);
	return decoder;
}

void inflate_free_decoder(inflate_decoder *decoder) { free(decoder); }

INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

// Decodes serially until the input is at a position where the lane also has a literal or a length. From there on the
// lane has read what serial decoding would, so it is expanded. A lane that has no such position is not used.
static inflate_status join_lane(stream *s, const lane *l)
{
	inflate_decoder *decoder = s->decoder;
	size_t symbols = decoder->scan.symbols;
	size_t position = l->start;
	bool is_distance = false;
	for (size_t index = 0; index < symbols; index++) {
		if (!is_distance && position > s->in.position) {
			// A gap before the lane is closed exactly, since the lane may be in step from its start.
			size_t target = index == 0 ? position : position + JOIN_STEP;
			inflate_status status = inflate_serially(&decoder->codes, &s->in, &s->out, target);
			if (status != INFLATE_OK)
				return status;
		}
		if (!is_distance && position == s->in.position)
			return inflate_expand(&decoder->expansion, l, index, symbols, &s->in, &s->out);
		position += width_of(l->entries[index]);
		is_distance = l->entries[index] & ENTRY_IS_LENGTH;
	}
	return INFLATE_OK;
}

// Returns how far apart the lanes are to start, or 0 if too little input is left for them.
static size_t choose_stride(const stream *s, size_t likely_block_end)
{
	size_t position = s->in.position, input_end = 8 * s->in.size;
	if (position + LANES * SHORTEST_STRIDE + END_MARGIN_BITS > input_end)
		return 0;
	size_t stride = (input_end - END_MARGIN_BITS - position) / LANES;
	stride = smaller(stride, USUAL_LANE_SYMBOLS * s->decoder->codes.bits_per_1024_symbols / 1024);
	if (position < likely_block_end)
		stride = smaller(stride, (likely_block_end - position) / LANES + SHORTEST_STRIDE);
	// Where nearly all symbols have one width, a lane that starts out of step stays so. That width is mostly 1, 2 or 8
	// bits, so lanes start whole bytes apart.
	return stride - stride % 8;
}

static inflate_status inflate_lanes(stream *s, size_t likely_block_end)
{
	size_t stride = choose_stride(s, likely_block_end);
	if (stride == 0)
		return INFLATE_OK;
	scan *scanned = &s->decoder->scan;
	inflate_scan(scanned, &s->decoder->codes, &s->in, stride);
	inflate_status status = INFLATE_OK;
	for (unsigned which = 0; which < LANES && status == INFLATE_OK; which++)
		status = join_lane(s, &scanned->lanes[which]);
	return status;
}

// Each round begins serially, so it always advances, and a tiny block starts no lanes. The first lane of a round is
// always used, so the work is at most that of LANES serial decoders and one more.
static inflate_status inflate_symbols(stream *s)
{
	size_t start = s->in.position;
	// A block does not say how long it is, but its neighbours are much alike.
	size_t likely_end = start + s->previous_block_bits;
	inflate_status status = INFLATE_OK;
	while (status == INFLATE_OK && !is_past_end(&s->in)) {
		status = inflate_serially(&s->decoder->codes, &s->in, &s->out, s->in.position + SHORTEST_STRIDE);
		if (status == INFLATE_OK)
			status = inflate_lanes(s, likely_end);
	}
	s->previous_block_bits = s->in.position - start;
	return status;
}

static inflate_status copy_stored_block(input *in, output *out)
{
	in->position = 8 * bytes_consumed(in);
	size_t count = read_bits(in, 16);
	size_t complement = read_bits(in, 16);
	size_t start = bytes_consumed(in);
	in->position += 8 * count;
	if ((count ^ complement) != 0xffff || is_past_end(in))
		return INFLATE_CORRUPT;
	inflate_status status = put_bytes(out, in->bytes + start, count);
	return status == INFLATE_OK ? INFLATE_END_OF_BLOCK : status;
}

static inflate_status inflate_block(stream *s)
{
	inflate_decoder *decoder = s->decoder;
	switch (read_bits(&s->in, 2)) {
	case STORED_BLOCK:
		return copy_stored_block(&s->in, &s->out);
	case FIXED_BLOCK:
		if (!decoder->has_fixed_codes)
			inflate_build_fixed_codes(&decoder->codes);
		decoder->has_fixed_codes = true;
		return inflate_symbols(s);
	case DYNAMIC_BLOCK:
		decoder->has_fixed_codes = false;
		if (!inflate_read_dynamic_codes(&decoder->codes, &s->in))
			return INFLATE_CORRUPT;
		return inflate_symbols(s);
	default:
		return INFLATE_CORRUPT;
	}
}

inflate_result inflate_stream(inflate_decoder *decoder, uint8_t *dst, size_t dst_size, const uint8_t *src, size_t src_size)
{
	stream s = {
		.decoder = decoder,
		.in = {.bytes = src, .size = src_size},
		.out = {.start = dst, .next = dst, .end = dst + dst_size},
	};
	bool is_last = false;
	while (!is_last) {
		is_last = read_bits(&s.in, 1);
		inflate_status status = inflate_block(&s);
		if (is_past_end(&s.in))
			status = INFLATE_CORRUPT;
		if (status != INFLATE_END_OF_BLOCK)
			return (inflate_result){.status = status};
	}
	return (inflate_result){.status = INFLATE_OK, .consumed = bytes_consumed(&s.in), .produced = s.out.next - dst};
}
