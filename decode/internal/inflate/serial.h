// Ordinary decoding, one symbol after another. It bridges the gaps between lanes, and decodes the end of the input.
#ifndef H5FUSE_INFLATE_SERIAL_H
#define H5FUSE_INFLATE_SERIAL_H

#include "huffman.h"
#include "output.h"

// Decodes until the input has reached a position, or somewhat more. It never stops inside a match.
inflate_status inflate_serially(const block_codes *codes, input *in, output *out, size_t position);

#endif
