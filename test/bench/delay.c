// delay PORT ORIGIN_PORT MILLISECONDS: relays loopback connections, and holds each piece back for so long each way.
// It is a link of any bandwidth, for a kernel that has no netem.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { PIECE = 256 * 1024 };

struct piece {
  struct piece* next;
  double due;
  ssize_t size;
  char bytes[PIECE];
};

struct way {
  int from, to;
};

static double delay_ms;

static double now_ms(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static _Thread_local struct piece* spare;

static struct piece* receive(int from) {
  struct piece* piece = spare ? spare : calloc(1, sizeof *piece);
  spare = piece->next;
  piece->next = NULL;
  piece->size = recv(from, piece->bytes, PIECE, 0);
  piece->due = now_ms() + delay_ms;
  return piece;
}

static void* carry(void* argument) {
  const struct way way = *(struct way*)argument;
  struct pollfd source = {way.from, POLLIN, 0};
  for (struct piece *first = NULL, *last = NULL;;) {
    const double wait = first ? first->due - now_ms() : 1e6;
    if (wait > 0 && poll(&source, 1, (int)wait + 1) > 0) {
      last = *(first ? &last->next : &first) = receive(way.from);
      if (last->size <= 0) source.fd = -1;
    } else if (wait <= 0) {
      if (first->size <= 0 || send(way.to, first->bytes, first->size, MSG_NOSIGNAL) < 0) break;
      struct piece* sent = first;
      first = sent->next;
      sent->next = spare;
      spare = sent;
    }
  }
  shutdown(way.to, SHUT_WR);
  for (struct piece* next; spare; spare = next) next = spare->next, free(spare);
  return NULL;
}

static void start(int from, int to) {
  const int on = 1;
  setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  struct way* way = malloc(sizeof *way);
  *way = (struct way){from, to};
  pthread_t thread;
  pthread_create(&thread, NULL, carry, way);
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  delay_ms = atof(argv[3]);
  struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}, {0}};
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, (struct sockaddr*)&address, sizeof address) || listen(listener, 16)) return 1;
  address.sin_port = htons(atoi(argv[2]));
  for (int client; (client = accept(listener, NULL, NULL)) >= 0;) {
    const int origin = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(origin, (struct sockaddr*)&address, sizeof address)) return 1;
    start(client, origin);
    start(origin, client);
  }
}
