// What Go sees of the decoder.
#ifndef H5FUSE_INFLATE_H
#define H5FUSE_INFLATE_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
	INFLATE_OK,
	INFLATE_END_OF_BLOCK, // never reaches Go
	INFLATE_CORRUPT,
	INFLATE_NO_ROOM,
} inflate_status;

typedef struct {
	inflate_status status;
	size_t consumed, produced;
} inflate_result;

typedef struct inflate_decoder inflate_decoder;

// Returns NULL if there is no memory.
inflate_decoder *inflate_new_decoder(void);
void inflate_free_decoder(inflate_decoder *decoder);

inflate_result inflate_stream(inflate_decoder *decoder, uint8_t *dst, size_t dst_size, const uint8_t *src, size_t src_size);

#endif
