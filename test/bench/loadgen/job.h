// What the load generator was asked to do, and the bytes that it will send to do it.
#pragma once

#include <openssl/ssl.h>
#include <stdbool.h>

struct message {
  int size;
  char data[2048];
};

struct http_messages {
  struct message connect, request;
};

struct job {
  // The keys of a command. Each keeps its value until a later command sets it.
  char via[16];  // none, forward, connect or socks.
  char host[256], path[256], user[256], pass[256];
  char address[16];  // To dial, in place of 127.0.0.1, if a rule redirects it there.
  char ca[1024];     // The only authority to trust. Empty for no TLS.
  long dial;         // The port to connect to on 127.0.0.1.
  long port;         // The origin's port.
  long size;         // The body size to expect.
  long upload;       // The size of a body to send with each request.
  long hosts;        // If not 0, each CONNECT names the next of h0.HOST, h1.HOST and so on.
  long users;        // If not 0, each HTTP connection logs in as the next of USER0, USER1 and so on.
  long disguise;     // If not 0, an empty line comes before each request, so that a gateway does not take it for HTTP.
  long conns;
  double secs;

  // Made from the keys by job_prepare.
  struct http_messages http;
  struct message socks_hello, socks_auth, socks_request;
  SSL_CTX* tls;
  char loaded_ca[1024];
};

// Applies KEY=VALUE. False if it is not one of the keys.
bool job_set(struct job* job, char* assignment);

// False if the authority cannot be loaded.
bool job_prepare(struct job* job);

// The messages of the connection with this number.
void job_write_http(const struct job* job, long number, struct http_messages* messages);

bool job_goes_via(const struct job* job, const char* way);
