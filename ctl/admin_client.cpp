#include "ctl/admin_client.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/fd.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "certs/openssl.hpp"
#include "policy/host.hpp"

namespace srt::ctl {
namespace {

constexpr timeval patience{.tv_sec = 180};  // The API waits while an upgrade hands its workloads on.
constexpr std::size_t max_answer = 64 * mib;

using Connection = certs::Owned<BIO>;

void limit_waits(int socket) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(socket, SOL_SOCKET, option, &patience, sizeof patience);
}

Result<Connection> connect_to_socket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    return fail("the path of a Unix socket may have at most {} bytes", sizeof address.sun_path - 1);
  path.copy(address.sun_path, path.size());
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  limit_waits(socket.get());
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return fail_errno("cannot connect to {}", path);
  return Connection(BIO_new_socket(socket.release(), BIO_CLOSE));
}

Result<Connection> secured_by(const CommandLine& line, const Host& server) {
  const std::string* certificate = line.option("cert");
  const std::string* key = line.option("key") != nullptr ? line.option("key") : certificate;
  const std::string* roots = line.option("cacert");
  if (certificate == nullptr) return fail("--address needs --cert FILE");
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate->c_str()) != 1)
    return fail("--cert: {}", certs::take_error());
  if (SSL_CTX_use_PrivateKey_file(context.get(), key->c_str(), SSL_FILETYPE_PEM) != 1)
    return fail("--key: {}", certs::take_error());
  if ((roots != nullptr ? SSL_CTX_load_verify_file(context.get(), roots->c_str())
                        : SSL_CTX_set_default_verify_paths(context.get())) != 1) {
    return fail("--cacert: {}", certs::take_error());
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  Connection tls(BIO_new_ssl(context.get(), /*client=*/1));
  SSL* ssl = nullptr;
  BIO_get_ssl(tls.get(), &ssl);
  if (SSL_set1_host(ssl, server.text().c_str()) != 1) return fail("--address: {}", certs::take_error());
  if (!server.address()) SSL_set_tlsext_host_name(ssl, server.text().c_str());
  return tls;
}

Result<Connection> connect_with_tls(const CommandLine& line, const std::string& address) {
  const auto parts = Authority::split(address);
  const auto server = parts && parts->port ? Host::parse(parts->host) : std::nullopt;
  if (!server) return fail("--address needs HOST:PORT");
  auto tls = secured_by(line, *server);
  if (!tls) return tls;
  Connection tcp(BIO_new_connect(address.c_str()));
  if (BIO_do_connect(tcp.get()) != 1) return fail("cannot connect to {}: {}", address, certs::take_error());
  limit_waits(static_cast<int>(BIO_get_fd(tcp.get(), nullptr)));
  BIO_push(tls->get(), tcp.release());
  if (BIO_do_handshake(tls->get()) != 1) return fail("TLS to {} failed: {}", address, certs::take_error());
  return tls;
}

Result<Connection> connect(const CommandLine& line) {
  const std::string* path = line.option("admin-socket");
  const std::string* address = line.option("address");
  if (path != nullptr && address != nullptr) return fail("give --admin-socket or --address, not both");
  if (address != nullptr) return connect_with_tls(line, *address);
  const char* variable = std::getenv("SRT_ADMIN_SOCKET");
  if (path == nullptr && variable == nullptr)
    return fail("give --admin-socket PATH or --address HOST:PORT, or set SRT_ADMIN_SOCKET");
  return connect_to_socket(path != nullptr ? *path : variable);
}

// The proxy closes the connection after its answer, whose body is JSON or empty.
Result<std::string> body_of(std::string_view answer) {
  const auto status = answer.starts_with("HTTP/1.1 ") ? parse_unsigned(answer.substr(9, 3)) : std::nullopt;
  const std::size_t end_of_head = answer.find("\r\n\r\n");
  if (!status || end_of_head == std::string_view::npos)
    return fail("the proxy gave no answer{}", ERR_peek_error() != 0 ? ": " + certs::take_error() : "");
  const std::string_view body = answer.substr(end_of_head + 4);
  const auto document = json::parse(body);
  if (*status / 100 == 2 && (document || *status == 204)) return std::string(body);
  const json::Value* error = document ? document->find("error") : nullptr;
  if (error == nullptr || error->get<std::string>() == nullptr)
    return fail("the answer, with status {}, is not that of the admin API", *status);
  return std::unexpected(Error{*error->get<std::string>(), refused_by_peer});
}

}  // namespace

std::vector<Flag> connection_flags() {
  return {Flag{"admin-socket", "PATH", "the proxy's admin socket (default: $SRT_ADMIN_SOCKET)"},
          Flag{"address", "HOST:PORT", "or its admin listener"},
          Flag{"cert", "FILE", "the client certificate for that"},
          Flag{"key", "FILE", "its key (default: in the same file)"},
          Flag{"cacert", "FILE", "who signed the proxy's certificate (default: the system's roots)"}};
}

Result<std::string> call_admin_api(const CommandLine& line, std::string_view method, std::string_view target,
                                   std::string_view body) {
  auto connection = connect(line);
  if (!connection) return failure_of(connection);
  const std::string request =
      fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", method,
                  target, body.size(), body);
  std::size_t count = 0;
  // If it stops reading, its answer says why.
  for (std::string_view rest = request;
       !rest.empty() && BIO_write_ex(connection->get(), rest.data(), rest.size(), &count) == 1;)
    rest.remove_prefix(count);
  std::string answer;
  for (std::array<char, 16 * kib> buffer{};
       answer.size() < max_answer && BIO_read_ex(connection->get(), buffer.data(), buffer.size(), &count) == 1;) {
    answer.append(buffer.data(), count);
  }
  return body_of(answer);
}

}  // namespace srt::ctl
