#include "proxy/server/decider_mode.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "proxy/record/log.hpp"
#include "proxy/server/spawner.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {
namespace {

constexpr std::size_t max_ca_size = 1 * mib;

Result<> load_authority(int fd, Surroundings& surroundings) {
  const Fd source(fd);
  const auto pem = read_all(source.get(), max_ca_size);
  auto authority = pem ? certs::Authority::from_pem(*pem) : std::unexpected(pem.error());
  if (!authority) return fail("--ca-fd: {}", authority.error().message);
  surroundings.authority = std::move(*authority);
  surroundings.authority_lasts = true;
  return {};
}

Result<Parents> parent_from_flags(const Options& options) {
  auto parent = ParentProxy::parse_bare(*options.parent_proxy);
  if (!parent) return fail("--parent-proxy {}", parent.error().message);
  if (!options.parent_token_file) return Parents(std::move(*parent));

  const Host& host = parent->address.host;
  const bool is_loopback = host.address() ? host.address()->is_loopback() : host.text() == "localhost";
  if (!parent->secure && !is_loopback) {
    return fail("--parent-proxy-token-file needs a parent that is https or on loopback");
  }
  if (options.parent_token_file->empty()) return fail("--parent-proxy-token-file needs a path");
  return Parents(std::move(*parent));
}

// A copy, so that one descriptor can serve for both directions.
Result<Fd> link_end(int fd, int unusable_mode, std::string_view purpose) {
  Fd copy(::fcntl(fd, F_DUPFD_CLOEXEC, 3));
  if (!copy || (::fcntl(fd, F_GETFL) & O_ACCMODE) == unusable_mode || !set_nonblocking(fd)) {
    return fail("descriptor {} cannot be used to {} the decider", fd, purpose);
  }
  return copy;
}

}  // namespace

Result<> DeciderMode::Amendments::apply_to(Settings& settings) const {
  NetworkSettings& network = settings.network;
  const ParentProxySettings& parent = network.parent_proxy;
  if (settings.mode == Enforcement::report) return fail("mode: report cannot be used with a decider");
  if (network.tls_terminate && network.tls_terminate->prefer_http2 && !http2)
    return fail("with a decider, network.tlsTerminate.preferHttp2 needs --http2");
  if (network.http_proxy_port || network.socks_proxy_port)
    return fail("network.httpProxyPort and network.socksProxyPort would go round the decider");
  if (has_authority && network.tls_terminate) return fail("give --ca-fd or network.tlsTerminate, not both");
  if (has_authority && network.mitm_proxy) return fail("--ca-fd cannot be used with network.mitmProxy");
  if (has_authority) network.tls_terminate.emplace();
  if (has_parent && !network.tls_terminate) return fail("--parent-proxy needs --ca-fd");
  if (has_parent && (parent.http || parent.https || parent.no_proxy))
    return fail("give --parent-proxy or network.parentProxy, not both");
  network.require_host_match = true;
  std::ranges::copy(stripped_headers, std::back_inserter(network.strip_response_headers));
  return {};
}

DeciderMode::DeciderMode(const Options& options)
    : has_file_(options.settings.has_value()),
      amendments_{options.stripped_headers, options.ca_fd.has_value(), options.parent_proxy.has_value(),
                  options.http2} {
  decider_->dialect.upgrades = options.allow_upgrades;
  decider_->dialect.http2 = options.http2;
  decider_->dialect.edits_plain_requests = options.plaintext_header_set;
  decider_->is_kept_running = true;
}

// That tells the process to leave.
DeciderMode::~DeciderMode() {
  decider_->session.store(nullptr);
  if (link_) link_->hang_up();
}

Result<std::unique_ptr<DeciderMode>> DeciderMode::start(Loop& loop, Metrics& metrics, const Options& options,
                                                        Settings& settings, Surroundings& surroundings) {
  std::unique_ptr<DeciderMode> mode(new DeciderMode(options));
  surroundings.decider = mode->decider_;
  Result<> ready = mode->amendments_.apply_to(settings);
  if (ready && options.ca_fd) ready = load_authority(*options.ca_fd, surroundings);
  if (ready && options.parent_proxy) ready = mode->choose_parent(options, surroundings);
  if (ready) ready = mode->open_link(loop, metrics, options);
  if (!ready) return failure_of(ready);
  return mode;
}

Result<> DeciderMode::choose_parent(const Options& options, Surroundings& surroundings) {
  auto parents = parent_from_flags(options);
  if (!parents) return failure_of(parents);
  surroundings.parents = std::make_shared<Parents>(std::move(*parents));
  if (!options.parent_token_file) return {};
  parent_token_ = open_token_file(*options.parent_token_file);
  if (const auto token = parent_token_->latest(); !*token) Log::announce("warning: {}", token->error().message);
  return {};
}

Result<> DeciderMode::open_link(Loop& loop, Metrics& metrics, const Options& options) {
  std::optional<int> both_ways = options.decider_fd;
  Fd ours;
  if (options.decider_command) {
    Fd theirs;
    auto pair = make_socket_pair(SOCK_STREAM, theirs);
    if (!pair) return failure_of(pair);
    ours = std::move(*pair);
    auto process = DeciderProcess::start(loop, *options.decider_command, ".", theirs);
    if (!process) return failure_of(process);
    process_ = std::move(*process);
    both_ways = ours.get();
  }
  auto input = link_end(both_ways ? *both_ways : *options.decider_in, O_WRONLY, "read from");
  if (!input) return failure_of(input);
  auto output = link_end(both_ways ? *both_ways : *options.decider_out, O_RDONLY, "write to");
  if (!output) return failure_of(output);
  link_ = DeciderLink::open(loop, metrics, std::move(*input), std::move(*output));
  return {};
}

Task<Result<>> DeciderMode::await_hello(Settings& settings) {
  Result<decider::Hello> hello = co_await link_->hello();
  if (!hello) co_return failure_of(hello);
  const auto session = std::make_shared<Decider::Session>(std::nullopt, hello->wants_identity, link_);
  if (has_file_) {
    session->lists.emplace(std::move(hello->allowed), std::move(hello->denied));
  } else {
    settings.network.allowed_domains = std::move(hello->allowed);
    settings.network.denied_domains = std::move(hello->denied);
    settings.network.closes_private_ranges = true;
  }
  decider_->session.store(session);
  co_return Result<>();
}

}  // namespace srt
