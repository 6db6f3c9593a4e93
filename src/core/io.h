/* Reads and writes that go on until they are whole. Both return false with errno set. */
#pragma once

#include <bloomgate.h>

/* A file that ends too soon is EIO. */
bool bg_read_at(int file, uint64_t offset, void *bytes, size_t size);
bool bg_write_at(int file, uint64_t offset, const void *bytes, size_t size);
