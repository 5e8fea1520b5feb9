// floor PORT ORIGIN_PORT: the least that a CONNECT relay can do, as a limit to measure against.
// It answers any first message with 200, dials one fixed loopback port and passes on half-closes.
// It parses nothing, and assumes that every send is taken whole.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { UNPAIRED = 0, CLOSED = -1 };
static struct {
  int peer, ended;
} ends[65536];
static struct sockaddr_in origin;
static const int on = 1;
static int poller;

static void watch(int fd, int peer) {
  ends[fd].peer = peer, ends[fd].ended = 0;
  epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN | EPOLLRDHUP | EPOLLET, {.fd = fd}});
}

static int new_socket(void) {
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return fd;
}

static void drop(int fd) { close(fd), ends[fd].peer = CLOSED; }

static void serve(int fd, int hung_up) {
  static char buffer[65536];
  static const char ok[] = "HTTP/1.1 200 OK\r\n\r\n";
  int peer = ends[fd].peer;
  if (peer == CLOSED || ends[fd].ended) return;
  ssize_t size = recv(fd, buffer, sizeof buffer, 0);
  if (size < 0 && errno == EAGAIN) return;
  if (peer == UNPAIRED) {
    if (size <= 0) return drop(fd);
    ends[fd].peer = peer = new_socket();
    connect(peer, (struct sockaddr*)&origin, sizeof origin);
    watch(peer, fd);
    send(fd, ok, sizeof ok - 1, MSG_NOSIGNAL);
    return;
  }
  if (size > 0) send(peer, buffer, size, MSG_NOSIGNAL);
  if (size > 0 && !hung_up) return;
  ends[fd].ended = 1;
  if (ends[peer].ended)
    drop(fd), drop(peer);
  else
    shutdown(peer, SHUT_WR);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  struct sockaddr_in address = {AF_INET, htons(atoi(argv[1])), {htonl(INADDR_LOOPBACK)}};
  origin = address, origin.sin_port = htons(atoi(argv[2]));
  int listener = new_socket();
  if (bind(listener, (struct sockaddr*)&address, sizeof address) || listen(listener, 4096)) return 1;
  poller = epoll_create1(0);
  watch(listener, UNPAIRED);
  for (struct epoll_event events[256];;) {
    int count = epoll_wait(poller, events, 256, -1), knocked = 0;
    for (int i = 0; i < count; i++) {
      if (events[i].data.fd == listener)
        knocked = 1;
      else
        serve(events[i].data.fd, events[i].events & EPOLLRDHUP);
    }
    for (int fd; knocked && (fd = accept4(listener, 0, 0, SOCK_NONBLOCK)) >= 0;) watch(fd, UNPAIRED);
  }
}
