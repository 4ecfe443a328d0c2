/* Does as its first argument says, for the tests of `gangway run` and `gangway submit`. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void last_words(int signal) { _exit(write(1, "interrupted\n", 12) == 12 ? 40 + signal : 1); }

int main(int argc, char **argv) {
  const char *order = argc > 1 ? argv[1] : "";
  setvbuf(stdout, NULL, _IOLBF, 0);
  if (!strcmp(order, "exit")) return atoi(argv[2]);
  if (!strcmp(order, "abort")) abort();
  if (!strcmp(order, "shell")) return system(argv[2]) != 0;
  if (!strcmp(order, "wait") || !strcmp(order, "resist")) {
    signal(SIGINT, *order == 'w' ? last_words : SIG_IGN);
    if (*order == 'r') signal(SIGTERM, SIG_IGN);
    puts("waiting");
    sleep(300);
  }
  for (int i = 1; i < argc; i++) printf("[%s]", argv[i]);
  return 0;
}
