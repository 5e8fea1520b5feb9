#include "connection.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

// A step gives a positive number if it made progress, or else one of these.
enum { WAIT = -1, BROKEN = -2 };

bool connection_is_busy(const struct connection* c) { return c->state != CLOSED && c->state != IDLE; }

static void enter(struct connection* c, enum state state, const struct message* to_send) {
  c->load->busy -= connection_is_busy(c);
  c->state = state;
  c->load->busy += connection_is_busy(c);
  c->input_size = 0;
  c->unsent = to_send ? to_send->data : NULL;
  c->unsent_size = to_send ? to_send->size : 0;
}

static void start_exchange(struct connection* c) {
  enter(c, HEAD, &c->http->request);
  c->upload_left = c->load->job.upload;
}

static const struct http_messages* next_messages(struct connection* c) {
  const struct job* job = &c->load->job;
  if (!job->hosts && !job->users) return &job->http;
  job_write_http(job, c->load->dials++, &c->own_http);
  return &c->own_http;
}

static void reached_origin(struct connection* c) {
  if (c->load->job.tls) {
    enter(c, HANDSHAKE, NULL);
  } else {
    start_exchange(c);
  }
}

void connection_close(struct connection* c) {
  if (c->state == CLOSED) return;
  if (c->ssl) {
    if (SSL_is_init_finished(c->ssl)) SSL_shutdown(c->ssl);
    SSL_free(c->ssl);
    ERR_clear_error();
    c->ssl = NULL;
  }
  close(c->fd);
  enter(c, CLOSED, NULL);
}

void connection_fail(struct connection* c, const char* why) {
  tally_error(&c->load->tally, why);
  connection_close(c);
}

void connection_dial(struct connection* c) {
  const struct job* job = &c->load->job;
  c->began = now();
  c->served = false;
  c->fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  if (c->fd < 0) {
    connection_fail(c, strerror(errno));
    return;
  }
  setsockopt(c->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  c->http = next_messages(c);
  if (job_goes_via(job, "socks")) {
    enter(c, SOCKS_METHOD, &job->socks_hello);
  } else if (job_goes_via(job, "connect")) {
    enter(c, CONNECT_REPLY, &c->http->connect);
  } else {
    reached_origin(c);
  }
  struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(job->dial), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (*job->address) inet_pton(AF_INET, job->address, &to.sin_addr);
  struct epoll_event interest = {.events = EPOLLIN | EPOLLOUT | EPOLLET, .data.ptr = c};
  const bool dialling = connect(c->fd, (struct sockaddr*)&to, sizeof to) == 0 || errno == EINPROGRESS;
  if (!dialling || epoll_ctl(c->load->epoll, EPOLL_CTL_ADD, c->fd, &interest) != 0) connection_fail(c, strerror(errno));
}

static long tls_result(const struct connection* c, int result) {
  if (result > 0) return result;
  const int error = SSL_get_error(c->ssl, result);
  return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? WAIT : BROKEN;
}

static long socket_result(long result) {
  if (result > 0) return result;
  return result < 0 && errno == EAGAIN ? WAIT : BROKEN;
}

static long receive(struct connection* c, char* buffer, long size, int flags) {
  return c->ssl ? tls_result(c, SSL_read(c->ssl, buffer, size)) : socket_result(recv(c->fd, buffer, size, flags));
}

bool connection_is_held_open(struct connection* c) {
  return c->state == IDLE && receive(c, c->load->sink, 1, 0) == WAIT;
}

static void parse_socks_choice(struct connection* c) {
  enum { PROCEED = 0, PASSWORD = 2 };
  if (c->input_size < 2) return;
  if (c->input[1] == PROCEED) {
    enter(c, SOCKS_REPLY, &c->load->job.socks_request);
  } else if (c->input[1] == PASSWORD && c->state == SOCKS_METHOD) {
    enter(c, SOCKS_AUTH, &c->load->job.socks_auth);
  } else {
    connection_fail(c, "SOCKS authentication refused");
  }
}

static void parse_socks_reply(struct connection* c) {
  enum { IPV4 = 1, IPV6 = 4, SIZE_WITHOUT_ADDRESS = 6 };
  if (c->input_size < 5) return;
  const int address_size = c->input[3] == IPV4 ? 4 : c->input[3] == IPV6 ? 16 : 1 + (unsigned char)c->input[4];
  if (c->input[1] != 0) {
    connection_fail(c, "SOCKS request refused");
  } else if (c->input_size >= SIZE_WITHOUT_ADDRESS + address_size) {
    reached_origin(c);
  }
}

static void start_body(struct connection* c, char* body) {
  static const char length_field[] = "\ncontent-length:";
  body[-2] = '\0';  // The searches must not run on into the body.
  const char* length = strcasestr(c->input, length_field);
  if (!length || atol(length + strlen(length_field)) != c->load->job.size) {
    connection_fail(c, "wrong or missing Content-Length");
    return;
  }
  c->last_response = strcasestr(c->input, "\nconnection: close") != NULL;
  c->body_left = c->load->job.size - (c->input + c->input_size - body);
  enter(c, BODY, NULL);
}

static void parse_http_head(struct connection* c) {
  char* end = strstr(c->input, "\r\n\r\n");
  if (!end) return;
  if (strncmp(c->input, "HTTP/1.", 7) != 0 || strncmp(c->input + 8, " 200", 4) != 0) {
    connection_fail(c, c->input);
  } else if (c->state == CONNECT_REPLY) {
    reached_origin(c);
  } else {
    start_body(c, end + 4);
  }
}

static void finish_exchange(struct connection* c) {
  struct load* load = c->load;
  const double ended = now();
  tally_operation(&load->tally, ended - c->began);
  c->served = true;
  c->began = ended;
  if (load->mode == REUSE && c->last_response) load->tally.reconnects++;
  if (load->mode == CHURN || c->last_response) {
    connection_close(c);
  } else if (load->mode == REUSE && ended < load->deadline) {
    start_exchange(c);
  } else {
    enter(c, IDLE, NULL);
  }
}

static long give_up(struct connection* c, const char* why) {
  connection_fail(c, why);
  return WAIT;
}

static long send_step(struct connection* c) {
  const long sent = c->ssl ? tls_result(c, SSL_write(c->ssl, c->unsent, c->unsent_size))
                           : socket_result(send(c->fd, c->unsent, c->unsent_size, 0));
  if (sent < 0) return sent;
  c->unsent += sent;
  c->unsent_size -= sent;
  if (!c->unsent_size && c->state == HEAD && c->upload_left) {
    c->unsent = c->load->sink;
    c->unsent_size = c->upload_left < (long)sizeof c->load->sink ? c->upload_left : (long)sizeof c->load->sink;
    c->upload_left -= c->unsent_size;
  }
  return c->unsent_size ? sent : WAIT;  // The answer will raise an event.
}

static long handshake_step(struct connection* c) {
  const struct job* job = &c->load->job;
  if (!c->ssl) {
    c->ssl = SSL_new(job->tls);
    SSL_set_fd(c->ssl, c->fd);
    SSL_set_tlsext_host_name(c->ssl, job->host);
    SSL_set1_host(c->ssl, job->host);
  }
  const long result = tls_result(c, SSL_connect(c->ssl));
  if (result == BROKEN) {
    const long verdict = SSL_get_verify_result(c->ssl);
    return give_up(c, verdict == X509_V_OK ? "TLS handshake failed" : X509_verify_cert_error_string(verdict));
  }
  if (result > 0) {
    tally_handshake(&c->load->tally, c->ssl);
    start_exchange(c);
  }
  return result;
}

static long body_step(struct connection* c) {
  if (c->body_left < 0) return give_up(c, "too many body bytes");
  if (c->body_left == 0) {
    finish_exchange(c);
    return 1;
  }
  const long received = receive(c, c->load->sink, sizeof c->load->sink, MSG_TRUNC);  // Counted, not copied.
  if (received > 0) c->body_left -= received;
  return received;
}

static long reply_step(struct connection* c) {
  const long room = sizeof c->input - 1 - c->input_size;
  if (room == 0) return give_up(c, "response head too long");
  const long received = receive(c, c->input + c->input_size, room, 0);
  if (received < 0) return received;
  c->input_size += received;
  c->input[c->input_size] = '\0';
  switch (c->state) {
    case SOCKS_METHOD:
    case SOCKS_AUTH: parse_socks_choice(c); break;
    case SOCKS_REPLY: parse_socks_reply(c); break;
    default: parse_http_head(c);
  }
  return received;
}

static long step(struct connection* c) {
  if (c->unsent_size) return send_step(c);
  if (c->state == HANDSHAKE) return handshake_step(c);
  return c->state == BODY ? body_step(c) : reply_step(c);
}

// Like any HTTP client, we retry on a new connection when a kept-alive one was closed.
static void recover(struct connection* c) {
  if (c->state == HEAD && c->served && c->input_size == 0) {
    c->load->tally.reconnects++;
    connection_close(c);
    connection_dial(c);
  } else if (c->state == HEAD) {
    connection_fail(c, "closed before the response");
  } else {
    connection_fail(c, c->state == BODY ? "closed in mid-body" : "closed during tunnel set-up");
  }
}

void connection_advance(struct connection* c) {
  long result = 1;
  while (result > 0 && connection_is_busy(c)) result = step(c);
  if (result == BROKEN) recover(c);
}

void connection_reuse(struct connection* c, double began) {
  c->began = began;
  start_exchange(c);
  connection_advance(c);
}
