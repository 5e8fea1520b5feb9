#pragma once

#include <map>

#include "proxy/attach/attachment.hpp"
#include "proxy/ingress/sessions.hpp"
#include "proxy/upstream/this_machine.hpp"

namespace srt {

// What all workers have in common. Each part of a worker is given only what it uses of this.
struct WorkerSetup {
  std::shared_ptr<const Configuration> configuration;
  std::vector<Endpoint> own_listeners;  // Those in our network namespace, to which no destination may lead.
  Recorder& recorder;
  tls::Terminator& terminator;
  tls::Verifier& verifier;
  std::shared_ptr<TokenFile> parent_token;  // These two may be null.
  EmbedderLink* embedder;
  ResolverFiles resolver_files;
};

// A listener on which every worker accepts.
struct Entrance {
  enum class Kind : std::uint8_t { proxy, gateway };

  Kind kind;
  std::shared_ptr<const Fd> socket;
  std::function<void(Arrival&)> describe;  // Says how it came in. Any worker may call this.
};

// Serves the connections that it accepts and the launchers that it is given, on one loop.
class Worker {
 public:
  Worker(Loop& loop, WorkerSetup setup) : loop_(loop), setup_(std::move(setup)) {}

  void accept(const Entrance& entrance, Acceptor::Options options);
  // In the background, and keeps `place` until it has.
  void stop_accepting(Entrance::Kind kind, Quota::Slot place);
  // Both serve a launcher and all its command's connections. The first does so in the background.
  void attach(Launcher launcher, Quota::Slot place);
  Task<Result<>> attend(Launcher launcher);

  // Moves everyone on to new settings, and cuts off those that they do not allow to go on.
  void follow(const std::shared_ptr<const Configuration>& configuration);
  // The same for those whom a change to one workload may concern.
  void follow(const Match& changed);
  // For when the embedder has replaced the policy.
  void follow_update(const Sigv4Settings& sigv4);

  void begin_drain(bool is_in_a_hurry);
  void cut_all(Cause cause);

 private:
  Loop& loop_;
  WorkerSetup setup_;
  std::shared_ptr<const Configuration>& configuration_ = setup_.configuration;
  Limits limits_ = configuration_->limits();
  Recorder& recorder_ = setup_.recorder;
  Drain drain_;

  ThisMachine machine_{setup_.own_listeners};
  Resolver resolver_{loop_, recorder_.metrics(), setup_.resolver_files};
  Dialer dialer_{loop_, limits_, recorder_.metrics(), resolver_, machine_};
  Connector connector_{loop_, limits_, dialer_, setup_.verifier, setup_.parent_token};
  OriginPool pool_{loop_, limits_};
  Gate gate_{loop_, machine_, setup_.embedder};
  Responder responder_{limits_, drain_};
  Forwarder forwarder_{loop_, limits_, gate_, connector_, pool_, responder_};
  Pipeline pipeline_{loop_, limits_, gate_, forwarder_, responder_};
  Relay relay_{loop_, limits_};
  RequestServer requests_{loop_, limits_, drain_, recorder_, pipeline_, responder_, relay_};
  TunnelServer tunnels_{loop_, limits_, gate_, connector_, setup_.terminator, requests_, responder_};
  Ingress ingress_{loop_, limits_, recorder_, gate_, connector_, pool_, requests_, tunnels_, relay_};

  ListNode attachments_;
  JobSet attending_{loop_};
  Sessions sessions_{loop_, ingress_, nullptr, configuration_->compiler().surroundings().has_admin_api ? 4096U : 1U};
  std::map<Entrance::Kind, std::list<Acceptor>> acceptors_;
  JobSet stopping_{loop_};
};

}  // namespace srt
