/* The layer that reads zstd, xz, lzma, bzip2, zip and tar, through libarchive. */
#pragma once

#include "stream.h"

enum { TAR_BLOCK = 512 };

typedef enum packing { PACKED_STREAM, PACKED_TAR, PACKED_ZIP } packing;

int stream_push_archive(stream **top, packing kind);
