// The two ways in which a block states its codes.
#ifndef H5FUSE_INFLATE_HEADER_H
#define H5FUSE_INFLATE_HEADER_H

#include "huffman.h"

void inflate_build_fixed_codes(block_codes *codes);

// Reports whether the header is valid.
bool inflate_read_dynamic_codes(block_codes *codes, input *in);

#endif
