/* Compresses and restores a sample at several levels, with each strategy and each wrapper. */
#include <string.h>

#include "sample.h"
#include "zlib.h"

enum { SIZE = 400000, RAW = -15, ZLIB = 15, GZIP = 31 };

static unsigned char original[SIZE], packed[2 * SIZE], restored[SIZE + 1];

/* Offers the output in small pieces, so that the stream has to stop and resume in every state. */
static void drain(z_stream *stream, int (*step)(z_streamp, int), int flush, uLong capacity) {
  int status;
  do {
    uLong piece = 1 + next_random() % 4096, room = capacity - stream->total_out;
    stream->avail_out = (uInt)(piece < room ? piece : room);
    status = step(stream, flush);
  } while (status == Z_OK);
  require(status == Z_STREAM_END, "the stream ends");
}

static void round_trip(int level, int strategy, int window) {
  z_stream out = {.next_in = original, .avail_in = SIZE, .next_out = packed};
  require(deflateInit2(&out, level, Z_DEFLATED, window, 8, strategy) == Z_OK, "deflateInit2");
  drain(&out, deflate, Z_FINISH, sizeof packed);
  uLong size = out.total_out;
  deflateEnd(&out);

  memset(restored, 0, sizeof restored);
  z_stream in = {.next_in = packed, .avail_in = (uInt)size, .next_out = restored};
  require(inflateInit2(&in, window) == Z_OK, "inflateInit2");
  drain(&in, inflate, Z_NO_FLUSH, sizeof restored);
  require(in.total_out == SIZE && !memcmp(original, restored, SIZE), "the data comes back");
  inflateEnd(&in);

  printf("level %d, strategy %d, window %d: ", level, strategy, window);
  printf("%lu bytes, %08lx\n", size, checksum(packed, size));
}

static void detect_damage(void) {
  uLongf size = sizeof packed, room = sizeof restored;
  require(compress(packed, &size, original, SIZE) == Z_OK, "compress");
  packed[size / 2] ^= 0x55;
  printf("damaged: %d\n", uncompress(restored, &room, packed, size));
}

int main(void) {
  fill_sample(original, SIZE);
  printf("crc32 %08lx, adler32 %08lx\n", crc32(0, original, SIZE), adler32(1, original, SIZE));
  for (int level = 0; level <= 9; level++)
    round_trip(level, Z_DEFAULT_STRATEGY, level % 2 ? GZIP : ZLIB);
  for (int strategy = Z_FILTERED; strategy <= Z_FIXED; strategy++)
    round_trip(6, strategy, RAW);
  detect_damage();
  return 0;
}
