#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT(message, ...) ((message).size = snprintf((message).data, sizeof(message).data, __VA_ARGS__))

bool job_set(struct job* job, char* assignment) {
  const char* key = strsep(&assignment, "=");
  const char* value = assignment;
  if (!value) return false;

  const struct {
    const char* key;
    char* text;
    size_t capacity;
    long* number;
  } fields[] = {
      {"via", job->via, sizeof job->via, NULL},
      {"host", job->host, sizeof job->host, NULL},
      {"path", job->path, sizeof job->path, NULL},
      {"user", job->user, sizeof job->user, NULL},
      {"pass", job->pass, sizeof job->pass, NULL},
      {"ca", job->ca, sizeof job->ca, NULL},
      {"address", job->address, sizeof job->address, NULL},
      {"dial", .number = &job->dial},
      {"port", .number = &job->port},
      {"size", .number = &job->size},
      {"upload", .number = &job->upload},
      {"hosts", .number = &job->hosts},
      {"users", .number = &job->users},
      {"disguise", .number = &job->disguise},
      {"conns", .number = &job->conns},
  };
  for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
    if (strcmp(key, fields[i].key) != 0) continue;
    if (fields[i].text) snprintf(fields[i].text, fields[i].capacity, "%s", value);
    if (fields[i].number) *fields[i].number = atol(value);
    return true;
  }
  if (strcmp(key, "secs") != 0) return false;
  job->secs = atof(value);
  return true;
}

bool job_goes_via(const struct job* job, const char* way) { return strcmp(job->via, way) == 0; }

static void write_login(const struct job* job, long number, struct message* login) {
  struct message plain;
  char coded[sizeof plain.data / 2];
  if (job->users) {
    FORMAT(plain, "%s%ld:%s", job->user, number % job->users, job->pass);
  } else {
    FORMAT(plain, "%s:%s", job->user, job->pass);
  }
  EVP_EncodeBlock((unsigned char*)coded, (unsigned char*)plain.data, plain.size);
  FORMAT(*login, "Proxy-Authorization: Basic %s\r\n", coded);
}

void job_write_http(const struct job* job, long number, struct http_messages* messages) {
  char authority[280], label[24] = "", length[48] = "";
  struct message login = {0};
  snprintf(authority, sizeof authority, "%s:%ld", job->host, job->port);
  if (job->hosts) snprintf(label, sizeof label, "h%ld.", number % job->hosts);
  if (job->upload) snprintf(length, sizeof length, "Content-Length: %ld\r\n", job->upload);
  if (*job->user) write_login(job, number, &login);
  const bool forward = job_goes_via(job, "forward");
  FORMAT(messages->request, "%s%s %s%s%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: srt-bench\r\nAccept: */*\r\n%s%.800s\r\n",
         job->disguise ? "\r\n" : "", job->upload ? "POST" : "GET", forward ? "http://" : "", forward ? authority : "",
         job->path, authority, length, forward ? login.data : "");
  FORMAT(messages->connect, "CONNECT %s%s HTTP/1.1\r\nHost: %s%s\r\n%.800s\r\n", label, authority, label, authority,
         login.data);
}

// RFC 1928 and RFC 1929.
static void write_socks_messages(struct job* job) {
  const int port = (int)job->port;
  FORMAT(job->socks_hello, "\5\1%c", *job->user ? 2 : 0);
  FORMAT(job->socks_auth, "\1%c%s%c%s", (int)strlen(job->user), job->user, (int)strlen(job->pass), job->pass);
  FORMAT(job->socks_request, "\5\1%c\3%c%s%c%c", 0, (int)strlen(job->host), job->host, port >> 8, port & 255);
}

static bool load_authority(struct job* job) {
  static const unsigned char protocols[] = "\10http/1.1";
  strcpy(job->loaded_ca, job->ca);
  SSL_CTX_free(job->tls);
  job->tls = NULL;
  if (!*job->ca) return true;
  job->tls = SSL_CTX_new(TLS_client_method());
  SSL_CTX_set_verify(job->tls, SSL_VERIFY_PEER, NULL);
  SSL_CTX_set_read_ahead(job->tls, 1);
  SSL_CTX_set_alpn_protos(job->tls, protocols, sizeof protocols - 1);
  return SSL_CTX_load_verify_locations(job->tls, job->ca, NULL) == 1;
}

bool job_prepare(struct job* job) {
  job_write_http(job, 0, &job->http);
  write_socks_messages(job);
  return strcmp(job->loaded_ca, job->ca) == 0 || load_authority(job);
}
