/* Compresses and restores a sample at several block sizes, with both sorts and both decoders. */
#include <string.h>

#include "bzlib.h"
#include "sample.h"

enum { SIZE = 350000 };

static unsigned char original[SIZE], packed[2 * SIZE], restored[SIZE];

static int unpack(unsigned size, int small) {
  unsigned room = SIZE;
  memset(restored, 0, SIZE);
  return BZ2_bzBuffToBuffDecompress((char *)restored, &room, (char *)packed, size, small, 0);
}

static unsigned round_trip(int level, int effort, int small) {
  unsigned size = sizeof packed;
  int status =
      BZ2_bzBuffToBuffCompress((char *)packed, &size, (char *)original, SIZE, level, 0, effort);
  require(status == BZ_OK, "compression");
  require(unpack(size, small) == BZ_OK, "decompression");
  require(!memcmp(original, restored, SIZE), "the data comes back");
  printf("level %d, effort %d: %u bytes, %08lx\n", level, effort, size, checksum(packed, size));
  return size;
}

int main(void) {
  fill_sample(original, SIZE);
  round_trip(1, 30, 0);
  round_trip(2, 1, 1); /* So little effort that it turns to the fallback sort. */
  unsigned size = round_trip(9, 100, 0);
  packed[size / 2] ^= 0x55;
  printf("damaged: %d\n", unpack(size, 0));
  return 0;
}
