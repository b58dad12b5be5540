/* What the compression drivers share: data to compress, a checksum and a check. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static void require(int holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "failed: %s\n", what);
    exit(1);
  }
}

static uint32_t next_random(void) {
  static uint32_t state = 1;
  state = state * 1664525 + 1013904223;
  return state >> 8;
}

/* Mixes words, runs, noise and far repeats, since each takes its own path through a compressor. */
static void fill_sample(unsigned char *data, size_t size) {
  static const char *const words[] = {"the ", "register ", "of ", "block ", "jumps ", "to ", ".\n"};
  for (size_t at = 0; at < size;) {
    uint32_t kind = next_random() % 8;
    size_t start = at, end = at + 1 + next_random() % 300;
    size_t distance = 1 + next_random() % (at + 1);
    for (const char *word = ""; at < end && at < size; at++) {
      if (!*word)
        word = words[next_random() % (sizeof words / sizeof *words)];
      if (kind == 0)
        data[at] = (unsigned char)start;
      else if (kind == 1)
        data[at] = (unsigned char)next_random();
      else if (kind == 2 && distance <= at)
        data[at] = data[at - distance];
      else
        data[at] = (unsigned char)*word++;
    }
  }
}

static unsigned long checksum(const unsigned char *data, size_t size) {
  uint32_t sum = 0;
  while (size--)
    sum = sum * 31 + *data++;
  return sum;
}
