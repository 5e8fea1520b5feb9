# The part that knows nothing of Linux.
launcher_library = static_library(
  'launcher',
  'additions.cpp',
  'advice.cpp',
  'options.cpp',
  'plan/certificates.cpp',
  'plan/credentials.cpp',
  'plan/describe.cpp',
  'plan/entries.cpp',
  'plan/environment.cpp',
  'plan/file_plan.cpp',
  'plan/files.cpp',
  'plan/glob.cpp',
  'plan/mitm_socket.cpp',
  'plan/network_plan.cpp',
  'plan/own_rules.cpp',
  'plan/parent_proxies.cpp',
  'plan/plan.cpp',
  'plan/protected_names.cpp',
  'plan/proxy_plan.cpp',
  'plan/routes.cpp',
  'plan/rules.cpp',
  'plan/search.cpp',
  'plan/ssh.cpp',
  'plan/stand_in_shape.cpp',
  'plan/temporary_directory.cpp',
  'refused_write.cpp',
  'updates.cpp',
  dependencies: [policy, libmd, unistring],
)
launcher = declare_dependency(link_with: launcher_library, dependencies: policy)

linux_library = static_library(
  'launcher_linux',
  'linux/caller.cpp',
  'linux/deadline.cpp',
  'linux/descriptors.cpp',
  'linux/doctor.cpp',
  'linux/forgetting.cpp',
  'linux/host_files.cpp',
  'linux/host_secrets.cpp',
  'linux/inherited.cpp',
  'linux/outbox.cpp',
  'linux/privileges.cpp',
  'linux/process.cpp',
  'linux/scribe.cpp',
  'linux/stand_ins.cpp',
  'linux/proxy/attachment.cpp',
  'linux/proxy/listener_check.cpp',
  'linux/proxy/proxies.cpp',
  'linux/proxy/proxy_link.cpp',
  'linux/proxy/proxy_process.cpp',
  'linux/proxy/sockets.cpp',
  'linux/proxy/trust.cpp',
  'linux/sandbox/command.cpp',
  'linux/sandbox/directory_watch.cpp',
  'linux/sandbox/guards.cpp',
  'linux/sandbox/init.cpp',
  'linux/sandbox/landlock.cpp',
  'linux/sandbox/mount.cpp',
  'linux/sandbox/netlink.cpp',
  'linux/sandbox/network.cpp',
  'linux/sandbox/pipe_feed.cpp',
  'linux/sandbox/redirect.cpp',
  'linux/sandbox/root.cpp',
  'linux/sandbox/scaffold.cpp',
  'linux/sandbox/seccomp.cpp',
  'linux/sandbox/streams.cpp',
  'linux/sandbox/write_calls.cpp',
  'linux/supervisor/control_input.cpp',
  'linux/supervisor/init_channel.cpp',
  'linux/supervisor/signals.cpp',
  'linux/supervisor/stand_in_keeper.cpp',
  'linux/supervisor/supervisor.cpp',
  'linux/supervisor/terminal.cpp',
  'linux/supervisor/violation_report.cpp',
  'linux/supervisor/write_watch.cpp',
  dependencies: [launcher, seccomp, threads],
)
launcher_linux = declare_dependency(link_with: linux_library, dependencies: launcher)

# A sanitizer brings its own heap.
wiped_heap = []
if get_option('b_sanitize') == 'none'
  wiped_heap = declare_dependency(sources: 'wiped_heap.cpp', link_args: '-Wl,--wrap=free,--wrap=realloc')
endif

srt_launch = executable(
  'srt-launch',
  'main.cpp',
  'relay.cpp',
  dependencies: [launcher_linux, wiped_heap],
  link_args: link_statically ? ['-static-pie'] : [],
  install: true,
)

# The name of sandbox-runtime's command.
custom_target('srt', output: 'srt', command: ['ln', '-sf', 'srt-launch', '@OUTPUT@'], depends: srt_launch, build_by_default: true)
install_symlink('srt', pointing_to: 'srt-launch', install_dir: get_option('bindir'))
