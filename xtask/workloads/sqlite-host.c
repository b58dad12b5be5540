/* Runs the SQL script named on the command line against a database in memory. */
#include <stdio.h>

#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
  (void)unused, (void)names;
  for (int i = 0; i < count; i++)
    printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
  return 0;
}

int main(int argc, char **argv) {
  static char script[1 << 16];
  FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!file || !fread(script, 1, sizeof script - 1, file) || !feof(file)) {
    fputs("usage: sqlite SCRIPT, of under 64 KiB\n", stderr);
    return 2;
  }
  fclose(file);

  sqlite3 *database;
  int failed = sqlite3_open(":memory:", &database) != SQLITE_OK ||
               sqlite3_exec(database, script, print_row, NULL, NULL) != SQLITE_OK;
  if (failed)
    fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  sqlite3_close(database);
  return failed;
}
