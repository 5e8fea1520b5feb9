#include "proxy/server/decider_mode.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <array>

#include "proxy/record/log.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {
namespace {

constexpr std::size_t max_ca_size = 1 * mib;

void add_lists(NetworkSettings& settings, decider::Hello hello) {
  settings.allowed_domains = std::move(hello.allowed);
  settings.denied_domains = std::move(hello.denied);
  settings.closes_private_ranges = true;
}

Result<> check_beside_decider(const Settings& file, const Options& options) {
  if (!file.workloads.empty() || file.mode == Enforcement::report) {
    return fail("workloads and mode: report cannot be used with a decider");
  }
  if (file.network.tls_terminate && file.network.tls_terminate->prefer_http2 && !options.http2) {
    return fail("with a decider, network.tlsTerminate.preferHttp2 needs --http2");
  }
  if (file.network.http_proxy_port || file.network.socks_proxy_port) {
    return fail("network.httpProxyPort and network.socksProxyPort would go round the decider");
  }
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

DeciderMode::DeciderMode(const Options& options, const Settings* file)
    : has_file_(file != nullptr), settings_(has_file_ ? file->network : NetworkSettings()) {
  settings_.require_host_match = true;
  auto& stripped = settings_.strip_response_headers;
  stripped.insert(stripped.end(), options.stripped_headers.begin(), options.stripped_headers.end());
  dialect_.upgrades = options.allow_upgrades;
  dialect_.http2 = options.http2;
  dialect_.edits_plain_requests = options.plaintext_header_set;
}

Result<std::unique_ptr<DeciderMode>> DeciderMode::start(Loop& loop, Metrics& metrics, const Options& options,
                                                        const Settings* file) {
  if (auto fits = file != nullptr ? check_beside_decider(*file, options) : Result<>(); !fits) return failure_of(fits);
  std::unique_ptr<DeciderMode> mode(new DeciderMode(options, file));
  Result<> ready = mode->load_authority(options);
  if (ready) ready = mode->choose_parents(options);
  if (ready) ready = mode->open_link(loop, metrics, options);
  if (!ready) return failure_of(ready);
  return mode;
}

Result<> DeciderMode::load_authority(const Options& options) {
  Result<std::shared_ptr<certs::Authority>> authority;
  if (options.ca_fd) {
    if (settings_.tls_terminate) return fail("give --ca-fd or network.tlsTerminate, not both");
    if (settings_.mitm_proxy) return fail("--ca-fd cannot be used with network.mitmProxy");
    const Fd source(*options.ca_fd);
    const auto pem = read_all(source.get(), max_ca_size);
    authority = pem ? certs::Authority::from_pem(*pem) : std::unexpected(pem.error());
    if (!authority) return fail("--ca-fd: {}", authority.error().message);
    settings_.tls_terminate.emplace();
  } else if (settings_.tls_terminate) {
    authority = certs::Authority::from_settings(*settings_.tls_terminate);
    if (!authority) return failure_of(authority);
  }
  authority_ = std::move(*authority);
  return {};
}

Result<> DeciderMode::choose_parents(const Options& options) {
  if (options.parent_proxy && !authority_) return fail("--parent-proxy needs --ca-fd");
  const ParentProxySettings& in_file = settings_.parent_proxy;
  if (options.parent_proxy && (in_file.http || in_file.https || in_file.no_proxy)) {
    return fail("give --parent-proxy or network.parentProxy, not both");
  }
  const auto no_variables = [](const char* /*name*/) { return std::nullopt; };
  auto parents = options.parent_proxy ? parent_from_flags(options) : Parents::from(in_file, no_variables);
  if (!parents) return failure_of(parents);
  parents_ = std::make_shared<Parents>(std::move(*parents));
  if (!options.parent_proxy || !options.parent_token_file) return {};
  parent_token_ = open_token_file(*options.parent_token_file);
  if (const auto token = parent_token_->latest(); !*token) Log::announce("warning: {}", token->error().message);
  return {};
}

Result<> DeciderMode::open_link(Loop& loop, Metrics& metrics, const Options& options) {
  std::optional<int> both_ways = options.decider_fd;
  Fd ours;
  if (options.decider_command) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return fail_errno("cannot make the link");
    }
    ours.reset(ends[0]);
    auto process = DeciderProcess::start(loop, *options.decider_command, Fd(ends[1]));
    if (!process) return failure_of(process);
    process_ = std::move(*process);
    both_ways = ours.get();
  }
  auto input = link_end(both_ways ? *both_ways : *options.decider_in, O_WRONLY, "read from");
  if (!input) return failure_of(input);
  auto output = link_end(both_ways ? *both_ways : *options.decider_out, O_RDONLY, "write to");
  if (!output) return failure_of(output);
  link_ = std::make_unique<DeciderLink>(loop, metrics, std::move(*input), std::move(*output));
  return {};
}

Task<Result<std::shared_ptr<Workload>>> DeciderMode::workload() {
  Result<decider::Hello> hello = co_await link_->hello();
  if (!hello) co_return failure_of(hello);
  NetworkSettings lists{.allowed_resolved_addresses = settings_.allowed_resolved_addresses};
  add_lists(has_file_ ? lists : settings_, std::move(*hello));
  auto ceiling = has_file_ ? std::make_shared<NetworkPolicy>(std::move(lists)) : nullptr;
  auto policy = std::make_shared<NetworkPolicy>(std::move(settings_), std::move(parents_), std::move(ceiling));
  co_return std::make_shared<Workload>(std::move(policy), std::move(authority_));
}

}  // namespace srt
